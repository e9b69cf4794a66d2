# Who hears of what. A route lists `slack`, `jira`, and the roles in [people] that get mail: `safety_lead`, `vp`,
# `operator`. To change a key, put it in a file of this name in the folder `workflows` of your home.

pages:
  CRITICAL:
    to: [slack, jira, safety_lead, vp]
    priority: P1
  HIGH:
    to: [slack, jira, safety_lead]
    priority: P2

# With more pages than this waiting for one recipient, they go as one summary. Jira always gets one ticket a signal.
summarise_above: 5

# Cases that must be seen without any statistic: one message a run, with each recipient's own products.
notice: [slack, safety_lead]
# The same for the cases of a public database, such as FAERS. If it is left out, they go where `notice` does.
# public_notice: [safety_lead]

# A product's first run pages nobody, and sends one summary of what it took in.
baseline: [slack, safety_lead]

# A failed run, overdue data, a channel that does not deliver.
operator: [slack, operator]
