"""Which compactors? Rule sets, baselines, peers and functions, behind one signature."""
