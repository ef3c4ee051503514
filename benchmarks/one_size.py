"""Time and peak memory of a three-stage quick fit on simulated SUBJECTS and REGIONS."""

import sys
import time
import tracemalloc

import asdlib

cohort = asdlib.simulate_cohort(*map(int, sys.argv[1:]))
asdlib.TeacherStudentSelector(epochs=1).fit(cohort.X[:20], cohort.y[:20])  # load the compiled loop
start = time.perf_counter()
model = asdlib.ThreeStageClassifier().fit(cohort.X, cohort.y)
seconds = time.perf_counter() - start

# A second, short fit, because tracing allocations would slow the timed one.
tracemalloc.start()
asdlib.TeacherStudentSelector(epochs=2, penalty=0).fit(cohort.X, cohort.y)
megabytes = tracemalloc.get_traced_memory()[1] / 1e6
print(
    f"{cohort.X.shape[0]} x {cohort.X.shape[1]} (simulated, {cohort.X.nbytes / 1e6:.1f} MB):"
    f" {seconds:.1f} s, {seconds / cohort.X.size * 1e6:.2f} s per million values, {megabytes:.0f}"
    f" MB of arrays at peak, student explains {model.selector_.student_.explained:.2f}"
)
