"""One named function per question: a Study in, tidy tables out."""
