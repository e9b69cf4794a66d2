# A panel's query follows FROM and its index, which is the dashboard's unless it names one.
# Its columns are those that the query returns, in order. A chart takes the first as its axis or region, the last as
# its value, and one in between as its series. The grid is 48 wide. Controls filter every panel.
# Every count of cases is by source, and is never stacked across sources: one patient may be in several.
- id: signals
  title: Signals
  description: Open signals by tier and product, and the queue.
  index: signals
  controls: {source: Source, drug: Product, tier: Tier, state: State}
  panels:
    - title: Open signals
      chart: metric
      width: 12
      query: WHERE state NOT IN ("closed", "refuted", "non-validated") | STATS open = COUNT(*) | LIMIT 1
      columns: {open: number}
    - title: Open and CRITICAL
      chart: metric
      width: 12
      query: >-
        WHERE state NOT IN ("closed", "refuted", "non-validated") AND tier == "CRITICAL" | STATS critical = COUNT(*)
        | LIMIT 1
      columns: {critical: number}
    - title: Paged, not acknowledged
      chart: metric
      width: 12
      query: WHERE paged AND state == "new" | STATS waiting = COUNT(*) | LIMIT 1
      columns: {waiting: number}
    - title: Validated
      chart: metric
      width: 12
      query: WHERE state == "validated" | STATS validated = COUNT(*) | LIMIT 1
      columns: {validated: number}
    - title: The queue, first 200
      chart: table
      width: 48
      query: >-
        WHERE state NOT IN ("closed", "refuted", "non-validated") | SORT priority DESC, id
        | EVAL cases = measures.cases, prr = ROUND(measures.prr, 1), ic025 = ROUND(measures.ic025, 2)
        | KEEP id, source, drug, reaction, tier, state, owner, cases, deaths, prr, ic025 | LIMIT 200
      columns: {id: string, source: string, drug: string, reaction: string, tier: string, state: string, owner: string,
                cases: number, deaths: number, prr: number, ic025: number}
    - title: Signals opened, by week
      chart: columns
      query: >-
        STATS signals = COUNT(*) BY week = BUCKET(opened_at, 1 week), tier | SORT week | KEEP week, tier, signals
        | LIMIT 10000
      columns: {week: date, tier: string, signals: number}
    - title: The 20 products with most signals
      chart: bars
      query: STATS signals = COUNT(*) BY drug | SORT signals DESC | KEEP drug, signals | LIMIT 20
      columns: {drug: string, signals: number}

- id: product
  title: One product
  description: Choose a suspect drug above. Each case counts once, in its latest version.
  index: adverse-events
  controls: {source: Source, suspect_drugs: Suspect drug, terms: Reaction}
  panels:
    - title: Cases
      chart: metric
      width: 16
      query: WHERE complete | STATS cases = COUNT(*) BY source | KEEP source, cases | LIMIT 100
      columns: {source: string, cases: number}
    - title: Serious cases
      chart: metric
      width: 16
      query: >-
        WHERE complete | STATS serious = COUNT(*) WHERE seriousness != "non-serious" BY source | KEEP source, serious
        | LIMIT 100
      columns: {source: string, serious: number}
    - title: Deaths
      chart: metric
      width: 16
      query: >-
        WHERE complete | STATS deaths = COUNT(*) WHERE seriousness == "fatal" BY source | KEEP source, deaths
        | LIMIT 100
      columns: {source: string, deaths: number}
    - title: Cases by week of first receipt
      chart: side by side
      width: 48
      query: >-
        WHERE complete | STATS cases = COUNT(*) BY week = BUCKET(report_date, 1 week), source | SORT week
        | KEEP week, source, cases | LIMIT 10000
      columns: {week: date, source: string, cases: number}
    - title: The 20 commonest reactions
      chart: bars
      query: >-
        WHERE complete | STATS cases = COUNT(*) BY source, terms | EVAL reaction = CONCAT(terms, " (", source, ")")
        | SORT cases DESC | KEEP reaction, cases | LIMIT 20
      columns: {reaction: string, cases: number}
    - title: Age and sex
      chart: bars
      query: >-
        WHERE complete | STATS cases = COUNT(*) BY source, age_group, sex = COALESCE(sex, "unknown")
        | EVAL age = CONCAT(COALESCE(age_group, "unknown"), " (", source, ")")
        | SORT source, age, sex | KEEP age, sex, cases | LIMIT 1000
      columns: {age: string, sex: string, cases: number}

- id: geography
  title: Geography
  description: Where cases happened or, failing that, where they were reported from.
  index: adverse-events
  controls: {source: Source, suspect_drugs: Suspect drug, terms: Reaction}
  panels:
    - title: Cases by country, in the source that has most there
      chart: map
      width: 32
      query: >-
        WHERE complete AND geo.country_code IS NOT NULL | STATS cases = COUNT(*) BY country = geo.country_code, source
        | STATS cases = MAX(cases) BY country | KEEP country, cases | LIMIT 1000
      columns: {country: string, cases: number}
    - title: Countries, with cases that the map cannot place
      chart: table
      width: 16
      query: >-
        WHERE complete | STATS cases = COUNT(*), serious = COUNT(*) WHERE seriousness != "non-serious"
        BY country = COALESCE(country, "unknown"), source
        | SORT cases DESC | KEEP country, source, cases, serious | LIMIT 10000
      columns: {country: string, source: string, cases: number, serious: number}
    - title: Cases by month, from the US and from elsewhere
      chart: side by side
      width: 48
      query: >-
        WHERE complete | EVAL place = CASE(country IS NULL, "unknown", country == "US", "US", "elsewhere")
        | STATS cases = COUNT(*) BY month = BUCKET(report_date, 1 month), place, source
        | EVAL place = CONCAT(place, " (", source, ")") | SORT month | KEEP month, place, cases | LIMIT 10000
      columns: {month: date, place: string, cases: number}

- id: health
  title: Pipeline health
  description: How old the data is, what the pipeline last did, and what has not been delivered.
  index: audit-log
  panels:
    - title: The newest case of each source
      chart: table
      index: adverse-events
      timeless: true
      query: >-
        WHERE NOT withdrawn | STATS cases = COUNT(*), newest = MAX(report_date) BY source
        | EVAL days_old = DATE_DIFF("day", newest, NOW()) | KEEP source, cases, newest, days_old | LIMIT 1000
      columns: {source: string, cases: number, newest: date, days_old: number}
    - title: When each thing last happened
      chart: table
      timeless: true
      query: >-
        STATS latest = MAX(at), times = COUNT(*) BY action | SORT latest DESC | KEEP action, latest, times
        | LIMIT 1000
      columns: {action: string, latest: date, times: number}
    - title: Signals with a message that has not arrived
      chart: table
      index: signals
      query: WHERE undelivered | SORT priority DESC | KEEP id, drug, reaction, tier | LIMIT 200
      columns: {id: string, drug: string, reaction: string, tier: string}
    - title: Reports by form and state
      chart: bars
      index: regulatory-reports
      query: STATS reports = COUNT(*) BY form, state | KEEP form, state, reports | LIMIT 100
      columns: {form: string, state: string, reports: number}
    - title: Audit entries by day
      chart: columns
      width: 48
      query: STATS entries = COUNT(*) BY day = BUCKET(at, 1 day) | SORT day | KEEP day, entries | LIMIT 10000
      columns: {day: date, entries: number}
