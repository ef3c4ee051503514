"""From files to a Cohort: ABIDE, users' files, the atlas and simulation."""
