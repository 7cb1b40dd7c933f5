"""Columns as a spreadsheet names them: A to Z, then AA."""

from string import ascii_uppercase


def column_letters(number: int) -> str:
    """`A` for 1, and `AA` for 27."""
    before, last = divmod(number - 1, len(ascii_uppercase))
    return (column_letters(before) if before else "") + ascii_uppercase[last]


def column_number(letters: str) -> int:
    """1 for `A`, and 27 for `AA`."""
    number = 0
    for letter in letters.upper():
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number
