"""What the library's API takes."""

from apiflask import Schema
from apiflask.fields import Boolean, DelimitedList, Float, Integer, List, Nested, String
from apiflask.validators import Length, OneOf, Range, Regexp

from tagwell.app.schemas import about

PROBABILITY = Range(0.001, 0.999)
IF_SIMILAR = String(
    load_default=None,
    validate=OneOf(["ask", "add"]),
    **about("For a new name such as Dogs beside Dog: answer 400 with the `similar` tag's name, or add it."),
)


class Typed(Schema):
    q = String(load_default="", **about("A search, such as: Venice in June 2018 without people"))


class Search(Typed):
    sort = String(
        load_default=None,
        validate=OneOf(["best", "newest", "oldest"]),
        **about("By default an album's own order, or else best, or newest where all match equally well."),
    )
    weaker = Boolean(load_default=False, **about("The photos that nearly match its words, in place of those that do."))


class Page(Search):
    facets = Boolean(load_default=False, **about("Also count the result's people, places, years and folders."))
    offset = Integer(load_default=0, validate=Range(0, 10**9))
    limit = Integer(load_default=100, validate=Range(1, 1000))


class Tiles(Schema):
    numbers = DelimitedList(Integer(validate=Range(0, 2**31)), required=True, validate=Length(max=500))


class Ids(Schema):
    ids = List(String(), required=True)


class AlbumEntry(Schema):
    id = String(required=True)
    position = Float(load_default=None, validate=Range(-1e12, 1e12))
    picked_from = String(load_default=None, validate=Regexp("[^\ud800-\udfff]*$"))


class NewAlbum(Schema):
    name = String(required=True, **about("An album that has this name already is added to."))
    add = List(String(), load_default=list, **about("The ids of photos."))
    restore = List(Nested(AlbumEntry), load_default=list, **about("From an `undo`."))


class AlbumEdit(Schema):
    name = String()
    add = List(String())
    remove = List(String())
    move = List(String())
    before = String(load_default=None, **about("The photo that those to move go before. By default they go last."))
    swap = String(**about("The id of a picked photo, which gives way to the next best of its search."))
    restore = List(Nested(AlbumEntry), **about("From an `undo`."))


class Picking(Typed):
    n = Integer(load_default=30, validate=Range(min=1))
    album = String(**about("The name of an album to put them into, which is made if need be."))


class Favourites(Schema):
    add = List(String(), load_default=list)
    remove = List(String(), load_default=list)


class Answers(Schema):
    tag = String(required=True, **about("Its name. One that is new is added."))
    yes = List(String(), load_default=list, **about("The ids of photos that show it."))
    no = List(String(), load_default=list)
    clear = List(String(), load_default=list, **about("Those whose answers are taken back."))
    remove = Boolean(load_default=False, **about("Then remove the tag, as the undoing of its first answer does."))
    may_add = Boolean(load_default=True, **about("If false, a tag that is new or removed is an error."))
    if_similar = IF_SIMILAR


class NewTag(Schema):
    name = String(required=True)
    description = String(load_default="", **about("What the model looks for, where the name would mislead."))
    examples = List(String(), load_default=list, **about("The ids of a few photos that show it."))
    if_similar = IF_SIMILAR


class TagEdit(Schema):
    name = String()
    description = String()
    basis = String(validate=OneOf(["words", "examples", "answers"]))
    hidden = Boolean()
    threshold = Float(validate=PROBABILITY)


class Merge(Schema):
    into = String(required=True, **about("The other tag's name."))


class Asking(Schema):
    only_checks = Boolean(load_default=False, **about("Ask only spot checks, to measure the tag."))
    skipped = List(String(), load_default=list, **about("The ids of photos not to ask about."))


class Border(Schema):
    threshold = Float(required=True, validate=PROBABILITY)


class Learning(Schema):
    tags = List(String(), **about("Their names. By default those with new answers, or for an undo the last to learn."))
