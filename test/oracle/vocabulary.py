"""The values and expressions that random queries are made of."""

# For each type: everyday values, then extremes.
VALUES = {
    "bool": ("t|f", "t"),
    "int2": ("0|1|2|-3|7|100", "32767|-32768"),
    "int4": ("0|1|2|3|-1|5|42|-17", "2147483647|-2147483648|65536"),
    "int8": ("0|1|3|-2|1000|86400", "9223372036854775807|-9223372036854775808|4294967296"),
    "numeric": ("0|1.5|-2.25|3|0.001|12.50|-7", "123456789012.345678|-0.0000000001"),
    "float4": ("0|0.5|-1.25|3|100.1", "3e38|1e-38|NaN|-Infinity"),
    "float8": ("0|0.1|-2.5|1|7.75|1000", "1e308|5e-324|NaN|Infinity|1e15"),
    "text": ("a|b|ab|Hello World|12|a,b,c|", " padded |é€😀|%_\\|it's|a text of more than 12 bytes"),
    "bytea": ("\\x|\\x61|\\x0001", "\\xff00"),
    "date": ("2020-02-29|2021-01-03|1999-12-31|2021-03-14", "0001-01-01|9999-12-31|0044-03-15 BC"),
    "time": ("00:00|12:30:45|08:15:00.5", "23:59:59.999999|24:00"),
    "timestamp": ("2020-02-29 12:00|2021-03-14 02:30|1999-12-31 23:59:59.5",
                  "0001-01-01|1969-12-31 23:59:59.999999|9999-12-31 23:59"),
    "timestamptz": ("2021-11-07 08:30Z|2000-01-01 00:00+05:30", "1850-06-01 12:00Z|2400-07-01Z"),
    "interval": ("1 day|2 hours|1 mon|-3 days 04:05:06|0", "100 years|-1 mon +1 day -0.000001 s"),
    "uuid": ("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|00000000-0000-0000-0000-000000000001",
             "ffffffff-ffff-ffff-ffff-ffffffffffff"),
    "jsonb": ('{"a": 1, "b": [1, "a"]}|[1, 2, {"a": null}]|{"ab": {"a": "x"}}', '[]|"a"|null|1.50'),
    "int4[]": ("{1,2,3}|{2}|{5,1}", "{}|{NULL,1}"),
    "text[]": ("{a,b}|{b,0}|{ab}", '{}|{"",NULL}'),
}

# Other ways to declare a column that serves as the type.
DECLARATIONS = {
    "numeric": ["numeric(18,4)", "numeric(15,2)", "numeric(24,6)"],
    "text": ["varchar(40)", "char(30)"],
    "timestamp": ["timestamp(0)"],
}

# For each result type, expressions with the types of their operands in <>. T is any one type.
EXPRESSIONS = {
    "bool": """<T> = <T>; <T> < <T>; <T> >= <T>; <T> IS DISTINCT FROM <T>; <T> IS NULL
        <T> BETWEEN <T> AND <T>; <T> IN (<T>, <T>); <T> NOT IN (<T>, NULL); <int4> < <numeric>
        <int2> = <int8>; <float4> > <int4>; <float8> <= <numeric>; <date> < <timestamp>
        <int4> IN (1, 2, 42); <int2> > 70000; <numeric> = 1.5; <numeric> < 0.00015; <text> = 'a'
        <text> IN ('a', 'ab', ''); <text> > 'a'; <date> >= '2020-02-29'; <int8> <> 3
        <bool> AND <bool>; <bool> OR <bool>; NOT <bool>; <bool> IS NOT TRUE; <text> LIKE 'a%'
        <text> ILIKE '%L_O%'; <text> ~ '^[a-z]+$'; <text> SIMILAR TO '(a|b)%'
        starts_with(<text>, <text>); <int4> = ANY (<int4[]>); <int4> < ALL (<int4[]>)
        <int4[]> @> <int4[]>; <text[]> && <text[]>; <jsonb> ? <text>; <jsonb> @> <jsonb>
        (<int4>, <text>) < (<int4>, <text>); (<date>, <interval>) OVERLAPS (<date>, <date>)""",
    "int2": "<int2> + <int2>; <int2> * <int2>; <int2> % <int2>; - <int2>; <int4>::int2",
    "int4": """<int4> + <int4>; <int4> - <int2>; <int4> * <int4>; <int4> / <int4>; <int4> % <int4>
        abs(<int4>); <int4> & <int4>; gcd(<int4>, <int4>); <numeric>::int4; <float8>::int4
        <bool>::int4; length(<text>); strpos(<text>, <text>); ascii(<text>); <date> - <date>
        cardinality(<text[]>); <int4[]>[<int4>]; array_position(<int4[]>, <int4>)
        width_bucket(<numeric>, 0, 10, 4); regexp_count(<text>, '[ab]'); length(<bytea>)""",
    "int8": "<int8> + <int4>; <int8> - <int8>; <int8> * <int8>; <int8> / <int2>; <int8> >> 3",
    "numeric": """<numeric> + <numeric>; <numeric> - <int8>; <numeric> * <numeric>; <int4> * 1.10
        <numeric> / <numeric>; <numeric> % <numeric>; - <numeric>; round(<numeric>, 1)
        round(<numeric>); trunc(<numeric>, <int4> % 5); ceil(<numeric>); floor(<numeric>)
        sqrt(abs(<numeric>)); ln(abs(<numeric>) + 1); log(abs(<numeric>) + 0.5); <numeric> ^ 2
        exp(<numeric> % 9); (abs(<numeric>) + 1) ^ 0.3; <numeric>::numeric(12,1); sign(<numeric>)
        extract(year FROM <date>); extract(week FROM <date>); extract(epoch FROM <interval>)
        extract(second FROM <timestamp>); extract(isodow FROM <timestamptz>); div(<numeric>, 2)""",
    "float4": "<float4> + <float4>; <float4> * <float4>; <numeric>::float4; <float8>::float4",
    "float8": """<float8> + <float8>; <float8> * <int4>; <float8> / <float8>; <float4> - <numeric>
        sqrt(<float8>); ln(<float8>); exp(<float8>); power(<float8>, <float8>); sin(<float8>)
        round(<float8>); floor(<float8>); atan2(<float8>, <float8>); <numeric>::float8
        date_part('doy', <timestamp>); date_part('epoch', <time>); degrees(<float8>)""",
    "text": """<text> || <text>; <text> || <int4>; <T>::text; concat(<T>, <text>); upper(<text>)
        initcap(<text>); substr(<text>, <int4>, <int4>); left(<text>, <int2>); btrim(<text>, <text>)
        right(<text>, <int2>); lpad(<text>, <int4> % 20, <text>); replace(<text>, <text>, <text>)
        translate(<text>, <text>, <text>); split_part(<text>, ',', <int4>); reverse(<text>)
        md5(<text>); format('%s %L', <T>, <text>); <text>::varchar(3); encode(<bytea>, 'base64')
        regexp_replace(<text>, '([a-z])(.)', '\\2\\1', 'g'); substring(<text> FROM '[a-z]+')
        to_char(<timestamp>, 'IYYY-IW Dy DDth Mon HH12:MI:SS.MS AM'); to_char(<date>, 'YYYY Q BC')
        to_char(<numeric>, 'FM999G990D00'); to_char(<int4>, '9999MI'); <jsonb> ->> <text>
        to_char(<numeric>, 'S999.99'); <jsonb> #>> <text[]>; jsonb_typeof(<jsonb>)
        array_to_string(<int4[]>, <text>); ROW(<T>, <text>)::text""",
    "bytea": "<bytea> || <bytea>; substr(<bytea>, <int4>); convert_to(<text>, 'UTF8')",
    "date": "<date> + <int2>; <timestamp>::date; make_date(2020, <int4>, <int4>)",
    "time": "<time> + <interval>; <timestamp>::time",
    "timestamp": """<timestamp> + <interval>; <date> - <interval>; <date> + <time>
        date_trunc('month', <timestamp>); date_trunc('week', <timestamp>)
        date_trunc('hour', <timestamp>); <timestamptz> AT TIME ZONE 'Europe/London'
        date_bin('90 min', <timestamp>, '2001-01-01')""",
    "timestamptz": """<timestamptz> - <interval>; <timestamp> AT TIME ZONE 'America/New_York'
        date_trunc('quarter', <date>); date_trunc('day', <timestamptz>, 'Asia/Kolkata')""",
    "interval": """<interval> + <interval>; <interval> * 2.5; <interval> / <int2>; <time> - <time>
        <timestamp> - <timestamp>; age(<timestamp>, <timestamp>); justify_interval(<interval>)""",
    "uuid": "md5(<text>)::uuid",
    "jsonb": """<jsonb> -> <text>; <jsonb> -> <int4>; <jsonb> || <jsonb>; <jsonb> - <text>
        to_jsonb(<T>); jsonb_build_object('k', <T>); jsonb_set(<jsonb>, <text[]>, <jsonb>)
        jsonb_strip_nulls(<jsonb>)""",
    "int4[]": """ARRAY[<int4>, <int2>]; <int4[]> || <int4>; <int4[]>[<int4>:2]
        array_remove(<int4[]>, <int4>)""",
    "text[]": """string_to_array(<text>, <text>); regexp_split_to_array(<text>, '[ ,]')
        <text[]> || <text[]>; regexp_match(<text>, '(\\w)(\\w)?')""",
}

# R is the result's type.
CONDITIONALS = """CASE WHEN <bool> THEN <R> ELSE <R> END; CASE <int4> WHEN 1 THEN <R> END
    coalesce(<R>, <R>); nullif(<R>, <R>); greatest(<R>, <R>); least(<R>, <R>)"""

# K is a type whose equal values also print alike, so that it cannot matter which one is kept.
KEY_TYPES = ["bool", "int2", "int4", "int8", "date", "timestamp", "uuid", "bytea", "int4[]"]

AGGREGATES = """count(*); count(<T>); sum(<int4>); sum(<int8>); sum(<numeric>); avg(<int2>)
    avg(<numeric>); min(<int8>); max(<text>); min(<date>); max(<timestamp>); bool_and(<bool>)
    bit_or(<int4>); sum(<interval>); var_samp(<int2>); stddev_pop(<int4>)"""

GROUP_ONLY_AGGREGATES = """count(DISTINCT <T>); sum(DISTINCT <int4>)
    array_agg(<K>::text ORDER BY a.id DESC); string_agg(<text>, <text> ORDER BY a.id)
    mode() WITHIN GROUP (ORDER BY <int4>); percentile_disc(0.3) WITHIN GROUP (ORDER BY <date>)
    percentile_cont(0.5) WITHIN GROUP (ORDER BY <int2>); regr_count(<int2>, <int4>)"""

WINDOW_FUNCTIONS = """row_number(); ntile(3); lag(<T>); lead(<int4>, 2, <int4>); first_value(<T>)
    last_value(<T>); nth_value(<T>, 2)"""

RANKINGS = "rank(); dense_rank(); percent_rank(); cume_dist()"


def choices(text):
    return [item.strip() for line in text.split("\n") for item in line.split(";")]
