# No product has been announced, so it stands in with the figures of its relative.
version: 1
product: AMD gfx1251
target: gfx1251
default: true
like: mi455x
