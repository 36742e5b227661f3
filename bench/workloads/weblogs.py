"""A wide and skewed web log, which weblogs.sql invents."""

import zlib
from pathlib import Path

from bench.engines.engine import literal
from bench.report import Report
from bench.session import Session
from bench.workloads.analytics import Contest, DataSet, chosen, compare

ROWS = 3_000_000

SCHEMA = """CREATE TABLE weblogs (
    logged_at timestamp, visitor_id bigint, visit_id text, account_id integer, client_ip text,
    country text, city text, method text, host text, url text, search_phrase text, referrer text,
    campaign text, user_agent text, browser text, os text, is_mobile boolean, screen_width smallint,
    status smallint, bytes_sent integer, response_ms integer, cache text, server text,
    order_total numeric(10, 2))"""

QUERIES = {
    "url search": "SELECT count(*) FROM weblogs WHERE url LIKE '%camera%'",
    "agent search": """SELECT country, count(*) AS n FROM weblogs
                       WHERE user_agent ILIKE '%firefox/12%' AND url NOT LIKE '/static/%'
                       GROUP BY 1 ORDER BY n DESC, 1""",
    "referring sites": """SELECT split_part(referrer, '/', 3), count(*) AS n, avg(length(url))
                          FROM weblogs WHERE referrer IS NOT NULL
                          GROUP BY 1 ORDER BY n DESC, 1 LIMIT 20""",
    "top pages": """SELECT url, count(*) AS n, sum(bytes_sent) FROM weblogs
                    GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10""",
    "top clients": """SELECT client_ip, user_agent, count(*) AS n FROM weblogs
                      GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10""",
    "repeated requests": """SELECT visitor_id, url, count(*) AS n FROM weblogs
                            GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10""",
    "visit lengths": """SELECT requests, count(*) FROM
                          (SELECT count(*) AS requests FROM weblogs GROUP BY visit_id) AS visits
                        GROUP BY 1 ORDER BY 1""",
    "distinct totals": """SELECT count(DISTINCT visitor_id), count(DISTINCT client_ip),
                                 count(DISTINCT url) FROM weblogs""",
    "visitors by city": """SELECT country, city, count(DISTINCT visitor_id) AS n FROM weblogs
                           GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 20""",
    "top searches": """SELECT search_phrase, count(DISTINCT visit_id) AS n FROM weblogs
                       WHERE search_phrase IS NOT NULL GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10""",
    "slowest requests": "SELECT * FROM weblogs ORDER BY response_ms DESC, logged_at LIMIT 10",
    "latest errors": """SELECT logged_at, client_ip, url FROM weblogs
                        WHERE status >= 500 AND url LIKE '%checkout%'
                        ORDER BY logged_at DESC LIMIT 20""",
    "one day by hour": """SELECT date_trunc('hour', logged_at), count(*), avg(response_ms),
                                 count(*) FILTER (WHERE status >= 500)
                          FROM weblogs WHERE logged_at >= '2024-03-01' AND logged_at < '2024-03-02'
                          GROUP BY 1 ORDER BY 1""",
    "campaign sales": """SELECT campaign, is_mobile, sum(order_total) AS sales FROM weblogs
                         WHERE order_total IS NOT NULL AND campaign IS NOT NULL
                         GROUP BY 1, 2 ORDER BY sales DESC, 1, 2 LIMIT 10""",
}


def data_set(session: Session) -> DataSet:
    rows, generator = session.sized(ROWS), Path(__file__).with_suffix(".sql").read_text()
    path = session.cache / f"weblogs-{rows}-{zlib.crc32(generator.encode()):08x}.csv"
    if not path.exists():
        partial = path.with_suffix(".partial")
        with session.duckdb() as duckdb:
            duckdb.query(f"SET VARIABLE rows = {rows}; {generator}")
            duckdb.query(f"COPY weblogs TO {literal(partial)} (FORMAT csv, HEADER)")
        partial.rename(path)
    return DataSet(SCHEMA, {"weblogs": path}, chosen(session, QUERIES))


def weblogs(session: Session, report: Report) -> None:
    """String search, large groupings, distinct counts and top-N on a web log, beside DuckDB."""
    data = data_set(session)
    report.subject = f"web log of {session.sized(ROWS):,}"
    report.notes.append(f"{data.tables['weblogs'].stat().st_size / 1e6:,.0f} MB of CSV.")
    compare(session, data, report, Contest())
