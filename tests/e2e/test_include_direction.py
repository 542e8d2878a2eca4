import pytest

from harness import ROOT, run


@pytest.mark.parametrize("module, header, status", [
    ("report", "trace/work.hpp", 0), ("trace", "report/text.hpp", 1), ("layer", "shader/module.hpp", 1),
    ("shader", "../analysis/frames.hpp", 1), ("layer/worker", "layer/gpu/queue.hpp", 0),
    ("layer/gpu", "layer/worker/catalog.hpp", 1), ("layer/base", "layer/hooks/hook.hpp", 1)])
def test_the_check_tells_which_way_an_include_points(tmp_path, module, header, status):
    (tmp_path / module / "deep").mkdir(parents=True)
    (tmp_path / module / "deep" / "file.cpp").write_text(f'#include "{header}"\n')
    assert (header in run(ROOT / ".ci" / "check-includes", tmp_path, status=status).stdout) == bool(status)
