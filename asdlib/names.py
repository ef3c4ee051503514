"""Names that the command line must know before anything heavy is imported."""

DATA_VARIABLE = "ASDLIB_DATA"
ATLASES = ("aal", "cc200")
SUBJECT_SETS = ("screened", "all", "qc", "low-motion")
PROTOCOLS = ("published", "nested")
CLASSIFIERS = ("LR", "SVM", "LD", "RF", "DT")
RECIPE_NAMES = ("paper", "quick")
