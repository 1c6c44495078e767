"""Which corrections were missed?"""
