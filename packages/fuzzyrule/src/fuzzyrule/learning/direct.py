"""The direct method: rules grown from the table itself."""

from fuzzyrule.learning.contract import Learned, Settings, Training
from fuzzyrule.learning.selection import select_rules


def fit_direct(data: Training, settings: Settings) -> Learned:
    return Learned(select_rules(data, settings))
