"""Starts the scene, the module logic, three slice views and the stand-ins, once for a process."""

import functools
import os
import sys
import tempfile
import time
import types
import unittest
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")

import slicer
import slicer.util
import vtk

from host.pythonqt import make_qt

ROOT = Path(__file__).parents[2]


class _Module:
    def __init__(self, parent):
        self.parent = parent


class _Widget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass


class _Test(unittest.TestCase):
    def delayDisplay(self, message):
        pass


def _add_module(name, **members):
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members)
    return module


class Application:
    def __init__(self):
        self.qt = sys.modules["qt"] = make_qt()
        self.qt_application = self.qt.QApplication([])
        self.qt_application.setFont(self.qt.QFont("DejaVu Sans", 9))
        #: The text of every error dialog, and every exception that escaped from a slot.
        self.errors = []
        sys.excepthook = lambda _type, error, _trace: self.errors.append(error)
        self._start_scene()
        self._add_stand_ins()
        sys.path += [str(ROOT / module) for module in ("DentalAI", "DentalCBCTDetect", "DentalPanoramic")]

    def _start_scene(self):
        scene = slicer.mrmlScene = slicer.vtkMRMLScene()
        self.logic = slicer.vtkSlicerApplicationLogic()
        self.logic.SetMRMLScene(scene)
        slicer.modules = types.SimpleNamespace()
        for name, cls in (
            ("Colors", slicer.vtkSlicerColorLogic),
            ("Volumes", slicer.vtkSlicerVolumesLogic),
            ("Markups", slicer.vtkSlicerMarkupsLogic),
            ("Plots", slicer.vtkSlicerPlotsLogic),
            ("Segmentations", slicer.vtkSlicerSegmentationsModuleLogic),
        ):
            logic = cls()
            logic.SetMRMLApplicationLogic(self.logic)
            logic.SetMRMLScene(scene)
            self.logic.SetModuleLogic(name, logic)
            setattr(slicer.modules, name.lower(), types.SimpleNamespace(logic=lambda logic=logic: logic))
        self._cache_folder = tempfile.TemporaryDirectory()
        cache, files = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
        cache.SetRemoteCacheDirectory(self._cache_folder.name)
        files.SetCacheManager(cache)
        scene.SetDataIOManager(files)

        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
        self.logic.SetSliceLogics(vtk.vtkCollection())
        self.views = {}
        for name, orientation in (("Red", "Axial"), ("Green", "Coronal"), ("Yellow", "Sagittal")):
            view = self.views[name] = slicer.vtkMRMLSliceLogic()
            view.SetMRMLApplicationLogic(self.logic)
            view.SetMRMLScene(scene)
            node = view.AddSliceNode(name)
            node.SetDefaultOrientation(orientation)
            node.SetOrientation(orientation)
            self.logic.GetSliceLogics().AddItem(view)
            view.ResizeSliceNode(500, 450)

    def _add_stand_ins(self):
        from host.widgets import CollapsibleButton, NodeComboBox

        _add_module("ctk", ctkCollapsibleButton=CollapsibleButton)
        _add_module(
            "slicer.ScriptedLoadableModule",
            ScriptedLoadableModule=_Module,
            ScriptedLoadableModuleWidget=_Widget,
            ScriptedLoadableModuleLogic=object,
            ScriptedLoadableModuleTest=_Test,
        )
        self.packaging = _add_module("slicer.packaging", pip_check=lambda _: True, pip_ensure=None)
        self._dicom_files = {}
        slicer.dicomDatabase = types.SimpleNamespace(fileForInstance=lambda uid: self._dicom_files.get(uid, ""))
        slicer.qMRMLNodeComboBox = NodeComboBox
        slicer.util.errorDisplay = lambda text, **_: self.errors.append(text)
        slicer.util.confirmOkCancelDisplay = lambda _: True
        slicer.util.mainWindow = slicer.util.resetThreeDViews = lambda: None

    def load_through_dicom_module(self, path):
        """Its volumes have no storage node, and its database holds only a link to the file."""
        volume = slicer.modules.volumes.logic().AddArchetypeVolume(str(path), "series", 4)
        slicer.mrmlScene.RemoveNode(volume.GetStorageNode())
        uid = f"1.2.{len(self._dicom_files)}"
        volume.SetAttribute("DICOM.instanceUIDs", uid)
        self._dicom_files[uid] = str(path)
        return volume

    def segment_editor_history(self, node):
        """Segment Editor's own, which outlives leaving that module. `RestorePreviousState` is Undo."""
        history = slicer.vtkSegmentationHistory()
        history.SetSegmentation(node.GetSegmentation())
        return history

    def paint(self, history, node, segment_id, array, volume):
        history.SaveState()
        slicer.util.updateSegmentBinaryLabelmapFromArray(array, node, segment_id, volume)

    def show(self, widget_class):
        parent = self.qt.QWidget()
        parent.setLayout(self.qt.QVBoxLayout())
        widget = widget_class(parent)
        widget.setup()
        parent.resize(460, 720)
        parent.show()
        return widget

    def wait_until(self, condition, timeout_s=90):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline
            self.qt_application.processEvents()
            time.sleep(0.005)


@functools.cache
def application():
    return Application()
