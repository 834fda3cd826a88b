"""The parts of twister that the runner calls, for the stand-in's few platforms."""
