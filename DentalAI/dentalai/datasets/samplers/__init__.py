"""An endless stream of training samples for each type of task."""
