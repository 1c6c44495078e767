"""What does each variant save and lose?"""
