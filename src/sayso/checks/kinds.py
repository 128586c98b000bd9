from enum import StrEnum


class Kind(StrEnum):
    SOURCE = "source"
    TEST = "test"
    PROSE = "prose"
    META = "meta"
    BINARY = "binary"
