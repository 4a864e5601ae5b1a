"""From a column of text to a typed `Column`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.errors import InputError
from orebody.data.reading import Reading, quoted
from orebody.data.table import NO_INTEGER, Column, Kind
from orebody.readers.assemble import case_notes, vocabulary
from orebody.readers.fields import Words
from orebody.readers.text.spans import translated
from orebody.readers.values import numbers
from orebody.readers.values.conventions import Conventions
from orebody.readers.values.dates import MICROSECONDS_A_DAY, ORDERS, Moment, read_moment
from orebody.readers.values.marks import BOOLEANS
from orebody.readers.values.numbers import Plain, Spelled, is_code, read_plain, read_spelled

FEW_STRAYS = 3
_ISO_FROM = 2000
GLANCE = 8
_MARK_NAMES = {".": "point", ",": "comma"}
_FITS_ONLY = {".": numbers.POINT | numbers.LONG, ",": numbers.COMMA}
_DECIMALS = numbers.POINT | numbers.POINT_OR_GROUP | numbers.LONG
_GROUPED = numbers.POINT_OR_GROUP | numbers.COMMA_OR_GROUP
_GROUPED_UNDER = {".": numbers.COMMA_OR_GROUP, ",": numbers.POINT_OR_GROUP}


def label_notes(name: str, labels: Sequence[str]) -> list[str]:
    return case_notes(labels, f"Values of {quoted(name)}")


@dataclass
class TextColumn:
    """One column's text, and the ways of reading it. `notes` gathers what the user should know.

    Each reading works on the column's texts, which are its distinct cells if it is encoded, and
    spreads the outcome over the rows at the end. If the texts stand for others too, `weights` says
    for how many rows. `mark` and `order` are set if the values depend on such a choice.
    """

    name: str
    words: Words
    conventions: Conventions
    reading: Reading
    notes: list[str] = field(default_factory=list)
    weights: Longs | None = None
    mark: str | None = None
    order: str | None = None
    _plain: tuple[Plain, int] | None = None

    def read(self, kind: Kind | None = None) -> Column:
        """The column as the kind that is asked for, or as the one that all its cells fit."""
        return self.values(kind) or self.category()

    def values(self, kind: Kind | None = None) -> Column | None:
        """The same, or None if that is a category."""
        if kind == "category":
            return None
        if kind is None:
            return self.numbers() or self._booleans() or self._moments()
        if kind in ("date", "timestamp"):
            column = self._moments(insist=True)
        else:
            column = self._booleans() or self.numbers(insist=True)
            if kind == "boolean" and column and column.kind != "boolean":
                column = self._zeros_and_ones(column)
        return column

    def category(self) -> Column:
        words = self.words.encoded()
        labels, codes = vocabulary(words.texts.decode(), self.conventions.marks.anywhere)
        self.notes += label_notes(self.name, labels)
        return Column("category", translated(words.codes, codes), np.array(labels, object))

    def plain(self) -> tuple[Plain, int]:
        """The plain numbers that `missing=` does not name, and the union of the cells' forms."""
        if self._plain:  # Before Python 3.12, `cached_property` would let one thread in at a time.
            return self._plain
        plain, seen = read_plain(self.words.texts)
        if given := self.conventions.options.missing:
            marked = self.words.texts.among([mark.strip() for mark in given])
            plain.forms[marked], plain.values[marked] = numbers.EMPTY, np.nan
            seen = int(np.bitwise_or.reduce(plain.forms))
        self._plain = plain, seen
        return self._plain

    def numbers(self, insist: bool = False) -> Column | None:
        """The column as numbers. It takes over the arrays of `plain`, so it is called once."""
        if not insist and self._is_words():
            return None
        plain, seen = self.plain()
        spelled: dict[int, Spelled] = {}
        if seen & numbers.OTHER:
            if (others := self._other_numbers(plain, insist)) is None:
                return None
            spelled, seen = others, seen | numbers.EMPTY
        if (mark := self._decimal_mark(plain, seen, spelled, insist)) is None:
            return None
        if spelled or seen & _GROUPED:
            self.mark = mark
        rest, values = list(spelled), [cell.under[mark] for cell in spelled.values()]
        whole = numbers.EMPTY | numbers.WHOLE | numbers.OTHER | _GROUPED_UNDER[mark]
        has_values = spelled or seen & ~(numbers.EMPTY | numbers.OTHER)
        if has_values and not seen & ~whole and all(type(value) is int for value in values):
            if seen & numbers.EMPTY:
                plain.digits[plain.forms == numbers.EMPTY] = NO_INTEGER
            plain.digits[rest] = values
            return Column("integer", self.words.spread(plain.digits))
        if seen & _GROUPED_UNDER[mark]:
            np.copyto(plain.values, plain.digits, where=plain.forms == _GROUPED_UNDER[mark])
        plain.values[rest] = values
        return Column("number", self.words.spread(plain.values))

    def _is_words(self) -> bool:
        """Whether a glance shows more words than strays could be, or that there is nothing else."""
        texts = set(self._glance)
        words = [text for text in texts if text[0].isalpha() and not read_spelled(text).under]
        is_all = len(self._glance) < GLANCE
        return len(words) > FEW_STRAYS or (is_all and len(words) == len(texts) > 0)

    def _other_numbers(self, plain: Plain, insist: bool) -> dict[int, Spelled] | None:
        """Read the cells that the kernel declined, and mark the missing ones in `plain`.

        None means that the column is text.
        """
        positions = np.flatnonzero(plain.forms == numbers.OTHER)
        others = self.words.texts_at(positions)
        meanings: list[Spelled | None] = []
        strays = []
        has_decimals = bool((plain.forms & _DECIMALS).any())
        for code, text in enumerate(others.texts.each()):
            meaning = None if self._is_missing(text := text.strip()) else read_spelled(text)
            meanings.append(meaning)
            # Among decimals, thirty digits are a large number. Among whole numbers they are an id.
            if meaning and not insist and is_code(text) and (text[0] == "0" or not has_decimals):
                return None
            if meaning and not meaning.under:
                strays.append(code)
                if insist or len(strays) > FEW_STRAYS:
                    break
        if strays:
            stray = int(positions[np.argmax(others.codes == strays[0])])
            if insist:
                raise self.misfit(stray, "a number")
            if len(strays) <= FEW_STRAYS:
                self._point_out(positions[np.isin(others.codes, strays)], plain)
            return None
        if len({meaning.unit for meaning in meanings if meaning} - {""}) > 1:
            if insist:
                raise InputError(f"{self._subject} mixes currencies or units.")
            return None
        missing = np.array([meaning is None for meaning in meanings])[others.codes]
        plain.forms[positions[missing]], plain.values[positions[missing]] = numbers.EMPTY, np.nan
        pairs = zip(positions[~missing].tolist(), others.codes[~missing].tolist(), strict=True)
        return {position: meanings[code] for position, code in pairs}

    def _point_out(self, strays: Longs, plain: Plain) -> None:
        """Speak up when a few words keep a column of many numbers from being one of numbers."""
        is_number = (plain.forms != numbers.OTHER) & (plain.forms != numbers.EMPTY)
        positions = np.flatnonzero(is_number)
        if len(self.words.texts_at(positions).texts.offsets) - 1 <= FEW_STRAYS:
            return
        if self.n_rows_of[positions].sum() < 4 * self.n_rows_of[strays].sum():
            return
        if (plain.forms[is_number] != numbers.WHOLE).any():
            raise self.misfit(int(strays[0]), "a number", may_be_labels=True)
        self._note_text(int(strays[0]), "number")

    def _decimal_mark(
        self, plain: Plain, seen: int, spelled: dict[int, Spelled], insist: bool
    ) -> str | None:
        """The mark that every number in the column fits, or None if there is none."""
        fitting = [
            mark
            for mark, rival in (".,", ",.")
            if not seen & _FITS_ONLY[rival] and all(mark in c.under for c in spelled.values())
        ]
        asked = self.conventions.options.decimal
        exact = self.conventions.separator is None and not seen & numbers.COMMA_OR_GROUP
        if exact and "." in fitting and not spelled:
            return "."
        if not fitting or (asked and asked not in fitting):
            if not (asked or insist or (seen & numbers.POINT and seen & numbers.COMMA)):
                return None
            mark = asked or "."
            rivals = np.flatnonzero(plain.forms & _FITS_ONLY["," if mark == "." else "."]).tolist()
            misfit = min(
                rivals[:1] + [at for at, cell in spelled.items() if mark not in cell.under]
            )
            wanted = f"a number with a decimal {_MARK_NAMES[mark]}"
            raise self.misfit(misfit, wanted, may_be_labels=not insist)
        mark = asked or fitting[0]
        if len(fitting) == 2 and not asked:
            doubtful = [at for at, cell in spelled.items() if cell.under["."] != cell.under[","]]
            if seen & _GROUPED:
                doubtful.append(int(np.argmax(plain.forms & _GROUPED > 0)))
            if doubtful:
                mark = self._settle_mark(min(doubtful), bool(seen & numbers.COMMA_OR_GROUP))
        if mark == ",":
            self.notes.append("Numbers were read with a decimal comma.")
        return mark

    def _settle_mark(self, position: int, has_commas: bool) -> str:
        text = self.words.text(position)
        if mark := self.conventions.decimal_mark(has_commas or "," in text):
            return mark
        under = read_spelled(text.strip()).under
        raise InputError(
            f"{self._cell(position)}, which could be {under['.']} or {under[',']}. "
            'Say which mark is the decimal one: `decimal="."` or `decimal=","`.'
        )

    def _booleans(self) -> Column | None:
        if not self._glance or not all(text.casefold() in BOOLEANS for text in self._glance):
            return None
        if not all(text is None or text.casefold() in BOOLEANS for text in self._texts):
            return None
        values = [np.nan if text is None else BOOLEANS[text.casefold()] for text in self._texts]
        return Column("boolean", self.words.spread(np.array(values, np.float32)))

    def _zeros_and_ones(self, column: Column) -> Column:
        values = np.where(column.is_missing(), np.nan, column.values)
        fits = np.isin(values[~np.isnan(values)], (0, 1)).all()
        return Column("boolean", values) if fits else column

    def _moments(self, insist: bool = False) -> Column | None:
        if not insist and not any(read_moment(text).under for text in self._glance):
            return None
        if column := self.iso():
            return column._replace(values=self.words.spread(column.values))
        moments = {at: read_moment(text) for at, text in enumerate(self._texts) if text is not None}
        zoned = any(moment.zoned for moment in moments.values())
        strays = [at for at, moment in moments.items() if not moment.under or moment.zoned != zoned]
        if strays:
            wanted = "date with a time zone" if zoned else "date"
            if insist:
                raise self.misfit(strays[0], f"a {wanted}")
            if 2 * self.n_rows_of[strays].sum() < self.n_rows_of[list(moments)].sum():
                self._note_text(strays[0], wanted)
            return None
        if (order := self._date_order(moments, insist)) is None:
            return None
        if any(len(set(moment.under.values())) > 1 for moment in moments.values()):
            self.order = order
        timed = any(moment.microseconds is not None for moment in moments.values())
        scale = MICROSECONDS_A_DAY if timed else 1
        values = np.full(len(self._texts), NO_INTEGER)
        values[list(moments)] = [
            moment.under[order] * scale + (moment.microseconds or 0) for moment in moments.values()
        ]
        return Column("timestamp" if timed else "date", self.words.spread(values), zoned=zoned)

    def iso(self) -> Column | None:
        """A value for each text, if they are many and all ISO 8601 dates, which Arrow reads."""
        if len(self.words.texts.offsets) <= _ISO_FROM or self.conventions.options.missing:
            return None
        from orebody.readers.buffers import iso_moments

        return iso_moments(self.words.texts)

    def _date_order(self, moments: dict[int, Moment], insist: bool) -> str | None:
        """The order of day and month that every date in the column fits."""
        misfits = {
            order: next((at for at, moment in moments.items() if order not in moment.under), None)
            for order in ORDERS
        }
        fitting = [order for order, misfit in misfits.items() if misfit is None]
        asked = self.conventions.options.dates
        if not fitting or (asked and asked not in fitting):
            order = asked or "dmy"
            wanted = f"a date with its {'day' if order == 'dmy' else 'month'} first"
            raise self.misfit(misfits[order] or 0, wanted, may_be_labels=not insist)
        swapped = (at for at, moment in moments.items() if len(set(moment.under.values())) > 1)
        if asked or len(fitting) == 1 or (doubtful := next(swapped, None)) is None:
            return asked or fitting[0]
        if shown := self.conventions.date_order():
            first = "day" if shown == "dmy" else "month"
            self.notes.append(f"{self._subject} was read with the {first} first, like the others.")
            return shown
        raise InputError(
            f"{self._cell(doubtful)}, in which the day and the month could be swapped. "
            'Pass `dates="dmy"` if the day comes first, or `dates="mdy"` if the month does.'
        )

    @cached_property
    def n_rows_of(self) -> Longs:
        """How many rows each text stands for."""
        codes, n_texts = self.words.codes, len(self.words.texts.offsets) - 1
        if codes is not None:
            return np.bincount(codes, minlength=n_texts)
        return np.ones(n_texts, np.int64) if self.weights is None else self.weights

    @cached_property
    def _texts(self) -> list[str | None]:
        """The texts, trimmed, with None for a missing value."""
        trimmed = (text.strip() for text in self.words.texts.decode())
        return [None if self._is_missing(text) else text for text in trimmed]

    @cached_property
    def _glance(self) -> list[str]:
        """The first few texts that are not missing."""
        texts = (text.strip() for text in self.words.texts.each())
        present = (text for text in texts if not self._is_missing(text))
        return list(islice(present, GLANCE))

    def _is_missing(self, text: str) -> bool:
        return self.conventions.marks.is_missing_value(text)

    @property
    def _subject(self) -> str:
        return f"The column {quoted(self.name)}"

    def _cell(self, position: int) -> str:
        place = self.reading.places.name(self.words.first_row(position))
        source = "" if self.reading.places.files else f" of {self.reading.source}"
        return f"{self._subject} has {quoted(self.words.text(position))} at {place}{source}"

    def misfit(self, position: int, wanted: str, may_be_labels: bool = False) -> InputError:
        advice = f"Correct it, or pass `missing={quoted(self.words.text(position))}`"
        if may_be_labels:
            advice += f"; if the column holds labels, pass `categorical={quoted(self.name)}`"
        return InputError(f"{self._cell(position)}, which is not {wanted}. {advice}.")

    def _note_text(self, position: int, wanted: str) -> None:
        self.notes.append(
            f"{self._cell(position)}, which is no {wanted}, so it was read as text. "
            f"If that is a missing value, pass `missing={quoted(self.words.text(position))}`."
        )
