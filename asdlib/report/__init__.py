"""`asdlib analyze`: a user's cohort in, one report and its tables out."""
