"""The words of ordinary English that join a search's parts, and say nothing themselves."""

# ruff: noqa: SIM905

OPERATORS = frozenset(["or", "and", "not"])
NEGATIONS = frozenset("not no without except excluding minus w/o".split())
PREPOSITIONS = frozenset("in at from near around during to on".split())  # a place or a date is likely to follow
# Those that may stand inside a description, and are left off its ends.
JOINING_WORDS = PREPOSITIONS | frozenset(
    "a an the some any all my our your of with by for and or but that which where when is are was were has have "
    "& i we me us it please".split()
)
# Those that are about searching, and never about a picture.
ASKING_WORDS = frozenset(
    "photo photos picture pictures pic pics image images shot shots snaps show showing find search containing "
    "everything taken took only just trip trips holiday holidays vacation vacations visit".split()
)
