-- A shop's web log, for DuckDB. Every value is a function of the row's number, so the same rows
-- come out each time. A request belongs to one of the visits under way, a visit to a visitor, and
-- the popularity of visitors, pages, words and sites follows Zipf's law.
CREATE MACRO bits(n, salt) AS (hash(n::bigint * 64 + salt) >> 1)::bigint;
CREATE MACRO uniform(n, salt) AS bits(n, salt) / pow(2, 63);
CREATE MACRO zipf(n, salt, most) AS least(floor(pow(most + 1, uniform(n, salt))), most)::bigint;
CREATE MACRO pick(n, salt, choices) AS string_split(choices, ' ')[
    zipf(n, salt, len(string_split(choices, ' ')))];
CREATE MACRO syllable(n) AS substr('bdfgklmnprstvz', n % 14 + 1, 1) || substr('aeiou', n / 14 % 5 + 1, 1);
CREATE MACRO invented(n) AS syllable(bits(n, 0)) || syllable(bits(n, 1)) || syllable(bits(n, 2));
CREATE MACRO thing(n, salt) AS pick(n, salt,
    'shoes phone jacket laptop camera chair lamp watch bicycle headphones table backpack kettle ' ||
    'monitor tent mattress guitar drill blender printer scarf helmet keyboard sofa mirror toaster');
CREATE MACRO quality(n, salt) AS pick(n, salt,
    'black new wireless small leather white large red wooden portable cheap blue folding vintage');

CREATE VIEW weblogs AS
WITH requests AS (
    SELECT n, n / 8 + bits(n, 3) % 500 AS visit, uniform(n, 4) AS kind, uniform(n, 5) AS luck,
           zipf(n, 6, 2000000) AS page, zipf(n, 7, 100000) AS search
    FROM range(getvariable('rows')) AS numbers(n)
), visits AS (
    SELECT *, CASE WHEN uniform(visit, 8) < 0.4 THEN zipf(visit, 9, 100000)
                   ELSE 100000 + bits(visit, 9) % 5000000 END AS visitor,
           uniform(visit, 10) AS origin, zipf(visit, 11, 50000) AS site,
           CASE WHEN luck < 0.86 THEN 200 WHEN luck < 0.93 THEN 304 WHEN luck < 0.96 THEN 302
                WHEN luck < 0.99 THEN 404 WHEN luck < 0.997 THEN 500 ELSE 503 END AS status
    FROM requests
), visitors AS (
    SELECT *, pick(visitor, 12, 'Android Windows iOS macOS Linux') AS os,
           pick(visitor, 13, 'Chrome Safari Firefox Edge Opera Crawler') AS browser,
           pick(visitor, 14, 'US DE GB IN FR BR JP CA ES IT NL PL MX AU SE TR KR ID CH NG') AS country,
           zipf(visitor, 15, 20000) AS network, 131 - zipf(visitor, 16, 40) AS release
    FROM visits
)
SELECT timestamp '2024-03-01' + to_milliseconds(n * 200 + bits(n, 17) % 200) AS logged_at,
       bits(visitor, 18) AS visitor_id,
       printf('%016x', bits(visit, 19)) AS visit_id,
       CASE WHEN uniform(visitor, 20) < 0.3 THEN (bits(visitor, 21) % 9000000)::integer END AS account_id,
       concat_ws('.', 1 + bits(network, 22) % 222, bits(network, 23) % 256, bits(visitor, 24) % 256,
                 1 + bits(visitor, 25) % 254) AS client_ip,
       country,
       invented(zipf(visitor, 26, 300) * 1000 + bits(hash(country) % 1000, 27) % 1000) AS city,
       CASE WHEN kind >= 0.95 THEN 'POST' ELSE 'GET' END AS method,
       pick(visit, 28, 'www m shop eu outlet') || '.example.com' AS host,
       CASE WHEN kind < 0.55 THEN concat('/', thing(page, 29), '/', invented(page % 4000), '-',
                                         quality(page, 30), '-', thing(page, 29), '-', bits(page, 31) % 10000000)
            WHEN kind < 0.75 THEN printf('/static/%x/%s.%s', bits(page % 900, 32) % 16777216,
                                         invented(page % 900), pick(page % 900, 33, 'js css webp svg'))
            WHEN kind < 0.85 THEN concat('/search?q=', quality(search, 34), '+', invented(search), '+',
                                         thing(search, 35), '&page=', zipf(n, 36, 9))
            WHEN kind < 0.95 THEN '/'
            ELSE '/api/v2/' || pick(n, 37, 'cart login checkout review') END AS url,
       CASE WHEN kind >= 0.75 AND kind < 0.85
            THEN concat_ws(' ', quality(search, 34), invented(search), thing(search, 35)) END AS search_phrase,
       CASE WHEN origin < 0.35 THEN 'https://www.search.example/?q=' || quality(site, 38) || '+' || thing(site, 39)
            WHEN origin < 0.7 THEN concat('https://', invented(site), '.example/', pick(site, 40, 'blog news forum deals'),
                                          '/', zipf(visit, 41, 5000)) END AS referrer,
       CASE WHEN origin < 0.15 THEN pick(visit, 42, 'spring newsletter retarget partner') || '-' || zipf(visit, 43, 60) END
           AS campaign,
       concat('Mozilla/5.0 (', os, ' ', 16 - zipf(visitor, 44, 8),
              CASE os WHEN 'Android' THEN '; SM-' || (100 + zipf(visitor, 45, 800)) WHEN 'iOS' THEN '; iPhone' ELSE '; x64' END,
              ') AppleWebKit/537.36 (KHTML, like Gecko) ', browser, '/', release, '.0.', 4000 + release * 21, '.',
              zipf(visitor, 46, 200)) AS user_agent,
       browser,
       os,
       os IN ('Android', 'iOS') AS is_mobile,
       pick(visitor, 47, '390 1920 412 1366 360 1536 2560 768 1440')::smallint AS screen_width,
       status::smallint AS status,
       CASE WHEN status <> 200 THEN status / 2 WHEN kind >= 0.55 AND kind < 0.75 THEN 500 + zipf(page % 900, 48, 900000)
            ELSE 9000 + zipf(page, 48, 90000) + bits(n, 49) % 300 END::integer AS bytes_sent,
       floor(exp(1 + 2 * (uniform(n, 50) + uniform(n, 51) + uniform(n, 52))))::integer AS response_ms,
       pick(n, 53, 'hit miss bypass stale') AS cache,
       'edge-' || lower(country) || '-' || bits(visit, 54) % 6 AS server,
       CASE WHEN kind >= 0.998 THEN ((499 + zipf(n, 55, 90000)) * 0.01)::numeric(10, 2) END AS order_total
FROM visitors;
