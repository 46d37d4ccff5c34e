"""The Slicer module for training, evaluation, models and batches. Its folder holds the package `dentalai`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

if TYPE_CHECKING:
    from dentalai.batch import BatchSummary
    from dentalai.models.card import Card
    from dentalai.scene.result import ResultNode
    from dentalai.scene.training_jobs import Evaluation


class DentalAI(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "DentalAI"
        parent.categories = ["DentalAI"]
        parent.dependencies = ["Markups", "Plots", "SampleData", "Segmentations", "Tables", "Volumes"]
        parent.contributors = ["The DentalAI developers"]
        parent.helpText = (
            "Collects corrected results as training cases, trains and evaluates models on them, chooses the models "
            "that Detect uses, and analyses whole folders."
        )
        parent.acknowledgementText = "Each model's card names the data that it learned from."
        slicer.app.startupCompleted.connect(lambda *_: _register_samples())


class DentalAIWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from dentalai.ui.studio.panel import StudioPanel

        super().setup()
        self.logic = DentalAILogic()
        self.panel = StudioPanel(self.layout)

    def enter(self) -> None:
        self.panel.refresh()

    def cleanup(self) -> None:
        self.panel.close()


class DentalAILogic(ScriptedLoadableModuleLogic):
    """Each call blocks until it is done."""

    def __init__(self) -> None:
        from dentalai.models import store
        from dentalai.scene import training_jobs

        super().__init__()
        #: Has `use_model`, `stop_using`, `import_model`, `export_model` and `remove_model`.
        self.store = store
        self._jobs = training_jobs

    def cards(self) -> list[Card]:
        from dentalai.models.card import Card

        return [Card.read(folder) for folder in self.store.installed().values()]

    def addToDataSet(self, result: ResultNode, folder: Path | str, samePatientAs: str | None = None) -> str:
        """Save a result as it now stands as a training case, and return the case's name."""
        return self._jobs.start_adding(result, folder, samePatientAs).wait()

    def train(self, name: str, recipe: str, cases: Path | str, **options: Any) -> Path:
        """Add a model to the store, and return its folder. The options are those of `Plan`."""
        from dentalai.training.plan import Plan

        out = str(self.store.new_model_folder(name))
        return self._jobs.start_training(Plan(recipe=recipe, out=out, cases=_text(cases), **options)).wait()

    def evaluate(self, task: str, data: Path | str, model: Path | str | None = None, **options: Any) -> Evaluation:
        """Measure a model, or else the one that Detect uses. The options are those of `Trial`."""
        from dentalai.evaluation.trial import Trial

        models = [_text(self.store.folder_of(model))] if model else []
        return self._jobs.start_evaluation(Trial(task=task, data=_text(data), models=models, **options)).wait()

    def openCase(self, evaluation: Evaluation, name: str) -> ResultNode:
        return self._jobs.start_opening_case(evaluation, name).wait()

    def batch(self, folder: Path | str, out: Path | str, **options: Any) -> BatchSummary:
        """Analyse all that a folder holds. The options are those of `Batch`."""
        from dentalai.batch import Batch
        from dentalai.system.settings import notation

        settings = {"notation": notation(), **options}
        return self._jobs.start_batch(Batch(folder=_text(folder), out=_text(out), **settings)).wait()


class DentalAITest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def runTest(self) -> None:
        self.setUp()
        self.test_a_simulated_case_is_collected_and_learned_from()

    def test_a_simulated_case_is_collected_and_learned_from(self) -> None:
        from dentalai.scene.self_test import check_studio

        self.delayDisplay("Collecting a simulated case, and training on it if the packages for that are installed")
        check_studio(self, DentalAILogic())
        self.delayDisplay("Test passed")


def _text(path: Path | str) -> str:
    return str(Path(path).absolute())


def _register_samples() -> None:
    import SampleData

    def simulate(source: Any) -> Any:
        from dentalai.scene.samples import add_sample

        return add_sample(source.sampleName.split()[-1])

    for kind in ("CBCT", "panoramic", "periapical"):
        SampleData.SampleDataLogic.registerCustomSampleDataSource(
            category="DentalAI",
            sampleName=f"Simulated {kind}",
            uris="",  # its length is taken, so it must not be None
            fileNames="",
            nodeNames=f"Simulated {kind}",
            customDownloader=simulate,
            thumbnailFileName=str(Path(__file__).parent / "Resources" / "Icons" / f"DentalAISample-{kind}.png"),
        )
