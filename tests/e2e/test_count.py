"""--count: exact counts, with the program's results unchanged and validation silent."""

import pytest

import layers
from counting import FRAGMENTS, GRAPHICS, HEAD, KERNELS, LOOP, PAST_32_BITS, RandomKernel, compiled, fragment_shader
from harness import CURRENT_DRIVER, needs_plain_layer, run
from test_real_programs import FFMPEG, SMALL_DEMO


def counted(capture, scenario, *options, **more):
    taken = capture(scenario, "--count", *options, **more)
    assert taken.result.stdout == run("wr-scenario", *scenario.split()).stdout
    assert taken.summary["losses"]["internal_errors"] == 0
    return taken


def executed(taken, kind="dispatch"):
    return [item["executed"] or item["unavailable"]["executed"] for item in taken.of_kind(kind)]


@pytest.mark.parametrize("name", KERNELS)
def test_known_kernels_give_exact_counts(capture, tmp_path, name):
    source, arguments, expected = KERNELS[name]
    first, second = executed(
        counted(capture, f"own-kernel spv={compiled(tmp_path / 'k.comp', source)} {arguments} frames=2"))
    assert {field: first[field] for field in expected} == expected
    assert second == first


def test_more_than_two_to_the_32_executions(capture, tmp_path):
    source, arguments, expected = PAST_32_BITS
    scenario = f"own-kernel spv={compiled(tmp_path / 'k.comp', source, '-g')} {arguments}"
    taken = capture(scenario, "--count", env={"LP_NUM_THREADS": "2"})
    assert executed(taken)[0]["flops"] == expected["flops"] > 2**32


def test_a_count_that_the_driver_cuts_short_is_never_a_smaller_number(capture, tmp_path):
    """Lavapipe ends every loop of a shader that has gone round 65,535 times."""
    scenario = f"own-kernel spv={compiled(tmp_path / 'k.comp', PAST_32_BITS[0])} a=70000"
    (counts,) = executed(counted(capture, scenario))
    assert counts == "too_large" or counts["flops"] == 64 * 70000


@pytest.mark.parametrize("seed", range(6))
def test_random_control_flow(capture, tmp_path, seed):
    kernel = RandomKernel(seed)
    taken = counted(capture, f"own-kernel spv={compiled(tmp_path / 'k.comp', chr(10).join(kernel.lines), '-g')}")
    size = taken.summary["devices"][0]["subgroup_size"]
    kernel.run(size)
    lines = {line["line"]: line for line in taken.inspect("lines")["lines"] if line["bytes_written"]}
    assert {number: line["bytes_written"] // 4 for number, line in lines.items()} == dict(kernel.runs)
    for number, line in lines.items():
        if kernel.lines[number - 1].startswith("atomicAdd") and kernel.lines[number].endswith(";"):
            assert line["active_lanes"] == pytest.approx(kernel.runs[number] / kernel.subgroup_runs[number] / size,
                                                         abs=1e-6)

    optimized = compiled(tmp_path / "o.comp", "\n".join(kernel.lines), "-O")
    assert executed(counted(capture, f"own-kernel spv={optimized}"))[0]["atomics"] == sum(kernel.runs.values())


def test_debug_information_and_dead_code_change_no_figure(capture, tmp_path):
    source = KERNELS["calls"][0].replace("void main() {",
                                         "void main() { for (uint i = 0; i < 3; ++i) { result[id] += i; }\n")
    dead = source.replace("void main() {", "void main() { float unused = sqrt(float(data[id])) * 2.0; unused += 1.0;")
    builds = [(source,), (source, "-g"), (source, "-gV"), (source, "-gVS"), (dead,), (dead, "-gVS")]
    counts = [executed(capture(f"own-kernel spv={compiled(tmp_path / 'k.comp', *build)}", "--count", validate=False))
              for build in builds]
    assert counts[0][0]["instructions"] > 0 and counts == [counts[0]] * len(builds)


@pytest.mark.parametrize("way", ["", "by-address"])
@pytest.mark.parametrize("environment", ["vulkan1.0", "vulkan1.3"])
def test_each_version_and_each_way_to_the_record(capture, tmp_path, environment, way):
    module = compiled(tmp_path / "k.comp", LOOP, environment=environment)
    assert executed(counted(capture, f"own-kernel spv={module} a=5 {way}"))[0]["flops"] == 640


def test_without_subgroup_operations_only_the_lanes_are_unknown(capture):
    (counts,) = executed(counted(capture, "oldest"))
    assert (counts["atomics"], counts["active_lanes"], counts["unavailable"]) == (6, None,
                                                                                  {"active_lanes": "unsupported"})


def test_work_that_cannot_be_counted_runs_as_it_is_and_says_why(capture, tmp_path):
    assert executed(counted(capture, f"own-kernel spv={compiled(tmp_path / 'k.comp', LOOP)} all-sets")) == [
        "no_free_binding"]
    text = run("spirv-dis", compiled(tmp_path / "k.comp", HEAD + "void main() { result[id] = 7; }")).stdout
    (tmp_path / "k.spvasm").write_text(text.replace("OpDecorate", "%group = OpDecorationGroup OpDecorate", 1))
    run("spirv-as", "--target-env", "vulkan1.2", tmp_path / "k.spvasm", "-o", tmp_path / "group.spv")
    # Debian 12's validation layer never returns from such a module.
    assert executed(counted(capture, f"own-kernel spv={tmp_path / 'group.spv'}", validate=False)) == [
        "shader_not_rewritten"]


@pytest.mark.parametrize("scenario, groups", [("launches", [3, 0, 2, 40]), ("submit-runs frames=2", [1, 2, 3, 4] * 2)])
@pytest.mark.parametrize("timing", ["auto", "batch", "submit"])
def test_each_execution_has_its_own_counts(capture, scenario, groups, timing):
    assert [counts["atomics"] for counts in executed(counted(capture, scenario, "--timing", timing))] == groups


@pytest.mark.parametrize("words", ["", "full-push", "all-sets addresses"])
def test_the_programs_bindings_come_back(capture, words):
    counts = executed(counted(capture, f"crowded {words}"))
    assert len(counts) == 9 and counts == counts[:3] * 3 and counts[0] == counts[2] and counts[0]["bytes_written"] == 4


def test_only_selected_work_is_counted(capture):
    taken = capture(SMALL_DEMO, "--count", "--pipeline", "blur")
    assert {name for name, counts in zip(taken.pipelines("dispatch"), executed(taken))
            if counts != "not_selected"} == {"blur"}


def draws(folder, stages, before=""):
    sources = {**{stage: GRAPHICS[stage] for stage in stages}, "frag": fragment_shader(before)}
    return "own-draws " + " ".join(f"{stage}={compiled(folder / f'k.{stage}', text)}"
                                   for stage, text in sources.items())


def by_stage(counts, field):
    return {stage["stage"]: stage[field] for stage in counts["stages"]}


@pytest.mark.parametrize("before", FRAGMENTS)
@pytest.mark.parametrize("way", ["", " by-address"])
def test_fragments_are_counted_and_draw_the_same(capture, tmp_path, before, way):
    counts = executed(counted(capture, draws(tmp_path, ["vert"], before) + way), "draw")
    # Lavapipe sees no side effect in a store through an address, and so may test the second draw early after all.
    for one, (shaded, finished) in zip(counts[:1] if way else counts, FRAGMENTS[before]):
        assert by_stage(one, "invocations") == {"vertex": 3, "fragment": shaded}
        assert one["uniform_bytes_read"] == 4 * finished


@pytest.mark.parametrize("state", ["alpha-to-coverage", "depth-feedback"])
def test_state_that_early_tests_could_change_keeps_them_late(capture, tmp_path, state):
    """The second draw is hidden, so its fragments are shaded only if the tests come after the shader."""
    counts = executed(counted(capture, f"{draws(tmp_path, ['vert'])} {state}"), "draw")
    assert [by_stage(one, "invocations")["fragment"] for one in counts] == [256, 256]


def test_helper_invocations_are_not_counted(capture, tmp_path):
    """The triangle covers the 136 pixels on and above the diagonal, and so only part of each quad along it."""
    scenario = draws(tmp_path, ["vert"])
    compiled(tmp_path / "k.vert", GRAPHICS["vert"].replace("(3, -1)", "(1.05, -1)").replace("(-1, 3)", "(-1, 1.05)"))
    fragment = executed(counted(capture, scenario), "draw")[0]["stages"][1]
    assert fragment["invocations"] == 136 and 0.5 < fragment["active_lanes"] < 1


def test_task_and_mesh_shaders(capture, tmp_path):
    counts = executed(counted(capture, draws(tmp_path, ["task", "mesh"])), "draw")
    assert by_stage(counts[0], "invocations") == {"task": 4, "mesh": 6, "fragment": 256}


def test_a_stage_that_is_not_counted_says_so_and_keeps_the_gate_from_passing(capture, tmp_path):
    taken = counted(capture, draws(tmp_path, ["vert", "geom"]))
    counts = executed(taken, "draw")[0]
    assert (counts["instructions"], counts["unavailable"]["instructions"]) == (None, "unsupported")
    assert by_stage(counts, "invocations") == {"vertex": 3, "geometry": None, "fragment": 256}
    gate = ("wr-compare", taken.path, taken.path, "--measure", "instructions", "--fail-over", "1%")
    assert "draws (unsupported)" in run(*gate, status=3).stderr
    run(*gate, "--allow-untracked")


@pytest.mark.parametrize("words", ["", "dynamic", "libraries", "secondary", *["objects"] * CURRENT_DRIVER])
def test_every_way_to_make_and_bind_graphics_shaders(capture, words):
    # With or without Wayrender, the validation layer crashes once a pipeline outlives its libraries.
    counts = executed(counted(capture, f"state-draw {words}", validate=words != "libraries"), "draw")
    assert counts and all(by_stage(one, "invocations")["vertex"] >= 3 and one["instructions"] > 0 for one in counts)


def test_times_say_that_they_are_disturbed(capture):
    taken = capture(SMALL_DEMO, "--count")
    assert taken.result.stdout == run(*SMALL_DEMO).stdout
    assert (taken.instrumentation["disturbed_by"], taken.instrumentation["timing"]) == (["count"], "work")
    assert "disturbed by --count" in taken.result.stderr
    for tool in (["wr-range"], ["wr-lint"], ["wr-compare", taken.path],
                 *(["wr-inspect", command] for command in ("summary", "frames", "work", "timeline"))):
        assert "disturbed by --count" in run(*tool, taken.path).stderr, tool
    assert "disturbed by --count" in run("wr-inspect", "detail", taken.path, 0).stderr


def test_the_strict_layer_sees_no_wait_and_no_violation(exact):
    assert all(counts["atomics"] > 0 for counts in executed(exact("frames frames=3", "--count")))


@needs_plain_layer
def test_ffmpeg_is_unchanged_and_counts_the_same_twice(capture):
    # ffmpeg 7.1 races with itself now and then, with or without a capture.
    for _ in range(5):
        first, second = (capture(FFMPEG, "--count", validate=False) for _ in range(2))
        if unchanged := first.result.stdout == second.result.stdout == run(*FFMPEG).stdout:
            break
    assert unchanged and executed(first) == executed(second)
    assert all(counts["instructions"] > 0 for counts in executed(first))
    own = layers.validation_errors(run(*FFMPEG, env=layers.validation()))
    assert layers.validation_errors(capture(FFMPEG, "--count", validate=False, env=layers.validation()).result) <= own


def test_counting_is_valid_where_the_memory_model_is_enabled_without_its_device_scope(capture, tmp_path):
    [work] = executed(counted(capture, f"own-kernel spv={compiled(tmp_path / 'k.comp', LOOP)} a=3 memory-model"))
    assert work["flops"] == 64 * 3 * 2


def test_texels_have_the_size_of_each_calls_own_view(capture):
    taken = counted(capture, "blit narrow wide")
    assert [(work["bytes_read"], work["bytes_written"]) for work in executed(taken)] == [(1024, 1024), (1024, 4096)]
    lines = taken.inspect("lines")
    assert lines["executed"]["bytes_written"] == sum(line["bytes_written"] for line in lines["lines"]) == 5120
    assert executed(counted(capture, "blit compressed narrow"))[0]["bytes_read"] == 256
