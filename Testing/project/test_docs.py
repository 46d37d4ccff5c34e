import re
import shlex
import shutil
from pathlib import Path

import pytest

from dentalai.commands.options import parser
from host.application import application

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_scripting_examples_run(home, scan_file, panoramic_file, tmp_path, monkeypatch, capsys):
    application()
    import slicer

    from dentalai.scene import workers

    workers.quick().worker.stop()  # so that the next one has this home
    shutil.copy(scan_file, tmp_path)
    shutil.copy(panoramic_file, tmp_path)
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text(), re.S):
        exec(example, {})
    slicer.mrmlScene.Clear()
    workers.quick().worker.stop()
    for path in ("out/patient/findings.json", "out/panoramic/report.html", "exports/patient/stl/Universal_19.stl"):
        assert (tmp_path / path).exists()
    printed = capsys.readouterr().out
    assert "[18, 28, 36, 46]" in printed
    assert "mine learned from 1 of these 1 cases" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere_and_every_command_is_understood(page):
    text = page.read_text()
    for target, heading in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.M) if heading else [""]
        assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
    for line in re.findall(r"^(?:torchrun .*)?dentalai ([a-z]+ .*)", text, re.M):
        parser().parse_args(shlex.split(line, comments=True))
