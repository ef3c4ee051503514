"""The three stages: teacher, student and forward sweep, and estimators over them."""
