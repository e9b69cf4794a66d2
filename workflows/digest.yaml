# The weekly digest: whatever was held back, MONITORING, and everything else that was not paged.
# It goes out even when it is empty.

days: [mon]
at: "07:00"
timezone: UTC
to: [slack, safety_lead]

# The most lines under one heading, here and in notices and summaries. The rest are counted.
lines: 10
