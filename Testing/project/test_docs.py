import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from dentalai.commands.options import parser
from host.application import application

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: The pages that tell users what to click.
GUIDES = ("install", "panoramics", "scans", "planning", "impacted-teeth", "bitewings", "review", "training", "exports")


def test_the_scripting_examples_run(home, scan_file, panoramic_file, periapical, tmp_path, monkeypatch, capsys):
    application()
    import slicer

    from dentalai.scene import workers

    workers.quick().worker.stop()  # so that the next one has this home
    shutil.copy(scan_file, tmp_path)
    shutil.copy(panoramic_file, tmp_path)
    Image.fromarray(periapical.radiograph.pixels).save(tmp_path / "periapical.png")
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text(), re.S):
        exec(example, {})
    slicer.mrmlScene.Clear()
    workers.quick().worker.stop()
    for path in ("out/patient/findings.json", "out/panoramic/report.html", "exports/patient/stl/Universal_19.stl"):
        assert (tmp_path / path).exists()
    printed = capsys.readouterr().out
    assert "[18, 28, 36, 46]" in printed
    assert "[47, 46, 45, 44]" in printed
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


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("guide", GUIDES)
def test_every_name_in_bold_is_in_a_panel(guide):
    files = [*(ROOT / "DentalAI/dentalai/ui").rglob("*.py"), *ROOT.glob("Dental*/*.py")]
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    names = re.findall(r"\*\*(.+?)\*\*", " ".join((ROOT / f"docs/{guide}.md").read_text().split()))
    assert [name for name in names if not re.search(rf'"{re.escape(name)}[".: ]', source)] == []


@pytest.mark.parametrize("page", [*GUIDES[1:], "scripting", "evaluation", "formats"])
def test_every_option_in_the_text_exists(page, capsys):
    for command in ("cbct", "periapical", "batch", "train", "evaluate", "models import"):
        with pytest.raises(SystemExit):
            parser().parse_args([*command.split(), "--help"])
    known = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    assert set(re.findall(r"`(--[a-z-]+)", (ROOT / f"docs/{page}.md").read_text())) <= known
