"""Stand-ins for the two ctk and qMRML widgets that the panels use."""

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QComboBox, QGroupBox, QSizePolicy


class CollapsibleButton(QGroupBox):
    def __init__(self):
        super().__init__()
        self.setSizePolicy(QSizePolicy.Minimum, QSizePolicy.Preferred)  # as CTK's has

    def setText(self, text):
        self.setTitle(text)

    def showEvent(self, _):
        if self.collapsed:
            self.setFixedHeight(24)


class NodeComboBox(QComboBox):
    currentNodeIDChanged = pyqtSignal(str)

    def setMRMLScene(self, scene):
        self._scene = scene
        self.currentIndexChanged.connect(lambda _: self.currentNodeIDChanged.emit(self.currentData or ""))
        self._tags = [scene.AddObserver(event, self._fill) for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent)]
        self._fill()

    def detach(self):
        for tag in self._tags:
            self._scene.RemoveObserver(tag)

    def _fill(self, *_):
        nodes = {node.GetID(): node for node in self._scene.GetNodes() if node.GetClassName() in self.nodeTypes}
        for index in reversed(range(self.count)):
            if nodes.pop(self.itemData(index), None) is None:
                self.removeItem(index)
        for node_id, node in nodes.items():
            self.addItem(node.GetName(), node_id)

    def currentNode(self):
        return self._scene.GetNodeByID(self.currentData) if self.currentData else None

    def setCurrentNodeID(self, node_id):
        self.setCurrentIndex(self.findData(node_id))
