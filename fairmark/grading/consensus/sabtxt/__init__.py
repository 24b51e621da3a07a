"""SABTXT: take off each reviewer's past gap to staff, and let thorough reviews count for a little more.

Source: Yuan and Downey's paper on SABTXT, section 3.
"""
