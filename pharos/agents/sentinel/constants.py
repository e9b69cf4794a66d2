"""The numbers of the method that are not settings. They are judgement, checked by the replays in docs/methods.md."""

from pharos.statistics.ebgm import Prior

# A case stands for at most this many pairs of a suspect drug and a term, and is shared out among more.
PAIRS_A_CASE = 60
# A report is late if it comes more than this many days after the event.
LATE_DAYS = 365

# A reaction is grave if this share of its cases are fatal, and that is three times the source's share.
OFTEN_FATAL = 0.2

# A tenth of all pairs have a level of their own, and the rest lie loosely about their peers'.
PAIRS = Prior(0.2, 0.02, 2, 2, 0.1)
# An age band's share of a reaction is shrunk to that of all ages by this many cases.
BAND_PRIOR_CASES = 20
# With fewer serious cases of other products than this, a product has only its own history to go by.
LEAST_PEERS = 100
# Fewer covered days than this are no history, and a gap this short is a late file.
LEAST_HISTORY_DAYS = 28
# Fewer cases are no history: too few to show that a reaction is rare, and in a table only late reports.
LEAST_HISTORY_CASES = 20
# A product may by chance have this many fewer other cases in a window than usual.
LULL_CASES = 3
# `alpha` is shared among at least this many products, since a small team would not bear a large one's chance pages.
LEAST_PRODUCTS = 10
# The p-value must be this many times smaller for deaths and lots, and for each of a product's later pages in a year.
STRICTER = 10
# A product's pages in a year before it is held to that.
FREE_PAGES = 4
# How much the lots of one product differ, as a squared coefficient of variation.
LOT_OVERDISPERSION = 0.25

# A product is in a wave while its reports come at this many times their rate before the first page.
WAVE_RATIO = 2
# That is judged by the quarter that ends this many days after a case, so that its first cases are part of it.
WAVE_AHEAD_DAYS = 14
# A reaction stands out within a wave at this many times its expected cases. It grows with the product's pages.
STANDS_OUT = 5

# Two sets of cases are one story if they share this much.
MOST = 2 / 3
# The cases tell two products apart when they are this many times likelier under one of them.
DECISIVE = 100
