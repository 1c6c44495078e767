"""Which settings and weights suit these cases?"""
