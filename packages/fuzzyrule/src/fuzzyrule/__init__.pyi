from .classifier import FuzzyRuleClassifier as FuzzyRuleClassifier
from .classifier import load as load
from .model.rule_base import RuleBase as RuleBase
from .model.rules import Condition as Condition
from .model.rules import Rule as Rule

__version__: str
