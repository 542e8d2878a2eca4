name: Wayrender gate
description: Fails when GPU work got slower, writes why to the job's summary, and keeps a page that shows it.
inputs:
  base:
    description: The command that runs the program before the change, as a line for the shell.
    required: true
  head:
    description: The command that runs it after the change.
    required: true
  fail-over:
    description: The threshold.
    default: 3%
  measure:
    description: What to judge. On a runner with no GPU, give instructions.
    default: gpu
  options:
    description: More options of wr-bench, one on each line, as in --frames=5..
    default: ''
  artifact:
    description: The name under which the page is kept.
    default: wayrender-report
outputs:
  verdict:
    description: pass, regression or inconclusive. It is empty if the gate could not run.
    value: ${{ steps.gate.outputs.verdict }}
runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/tools/github-action"'
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_FAIL_OVER: ${{ inputs.fail-over }}
        INPUT_MEASURE: ${{ inputs.measure }}
        INPUT_OPTIONS: ${{ inputs.options }}
    - if: ${{ !cancelled() && steps.gate.outputs.page != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.gate.outputs.page }}
