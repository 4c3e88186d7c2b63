"""The words of ordinary English that join a search's parts, and say nothing themselves."""

# ruff: noqa: SIM905

ARTICLES = frozenset(["a", "an"])  # what follows is a thing, and no folder
OPERATORS = frozenset(["or", "and", "not"])
NEGATIONS = frozenset("not no without except excluding minus w/o".split())
PREPOSITIONS = frozenset("in at from near around during to on".split())  # a place or a date is likely to follow
# Those that may stand inside a description, and are left off its ends.
JOINING_WORDS = PREPOSITIONS | frozenset(
    "a an the some any all my our your of with by for and or but that which where when is are was were has have "
    "& + - -- \N{EN DASH} \N{EM DASH} also i we me us it them those these there they who do does did please".split()
)
PRAISE = frozenset("nice good best great lovely beautiful cute".split())
FAVOURITES = frozenset("favourite favourites favorite favorites".split())
TRIP_WORDS = frozenset("trip trips holiday holidays vacation vacations visit".split())
# Those that are about searching, and never about a picture.
ASKING_WORDS = frozenset(
    "photo photos picture pictures pic pics image images shot shots snaps show showing find search containing "
    "ones everything anything anywhere everywhere taken took only just you could give want need".split()
).union(TRIP_WORDS)
# Places whose names are as often ordinary words.
ORDINARY_NAMES = frozenset(
    "bath battle buffalo champagne china cologne cork deal derby hope java jersey march mobile nice orange phoenix "
    "reading reunion sale sandwich split street turkey wells".split()
)
