-- Times are milliseconds since 1970. A BLOB holds JSON, except for the bytes of an upload.

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL
) STRICT;

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    token TEXT NOT NULL REFERENCES tokens ON DELETE CASCADE,
    name TEXT NOT NULL,
    expires INTEGER NOT NULL
) STRICT;

-- What lists need of the case library. It follows the library's files, by their names and stamps.
CREATE TABLE cases (
    file TEXT PRIMARY KEY,
    stamp TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    steps TEXT NOT NULL,
    link TEXT NOT NULL,
    services TEXT NOT NULL,
    recorded INTEGER NOT NULL
) STRICT;
CREATE INDEX cases_by_words ON cases (id, title);
CREATE INDEX cases_by_time ON cases (recorded);

CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id TEXT NOT NULL UNIQUE,
    tester TEXT NOT NULL,
    target TEXT NOT NULL,
    started INTEGER NOT NULL,
    tagger BLOB NOT NULL
) STRICT;

CREATE TABLE analyses (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository TEXT NOT NULL,
    branch TEXT NOT NULL,
    base TEXT NOT NULL,
    author TEXT NOT NULL,
    created INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    attempts INTEGER NOT NULL DEFAULT 0,
    head_commit TEXT NOT NULL DEFAULT '',
    base_commit TEXT NOT NULL DEFAULT '',
    error TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX analyses_by_state ON analyses (state);

-- The large parts of an analysis, each under its name.
CREATE TABLE parts (
    analysis INTEGER NOT NULL REFERENCES analyses,
    name TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (analysis, name)
) STRICT;

CREATE TABLE checks (
    analysis INTEGER NOT NULL REFERENCES analyses,
    case_id TEXT NOT NULL,
    verdict TEXT NOT NULL DEFAULT 'open',
    note TEXT NOT NULL DEFAULT '',
    tester TEXT NOT NULL DEFAULT '',
    at INTEGER NOT NULL DEFAULT 0,
    recommended BLOB NOT NULL,
    PRIMARY KEY (analysis, case_id)
) STRICT;
CREATE INDEX checks_by_verdict ON checks (analysis, verdict, case_id);

CREATE TABLE files (
    analysis INTEGER NOT NULL REFERENCES analyses,
    path TEXT NOT NULL,
    totals BLOB NOT NULL,
    lines BLOB NOT NULL,
    PRIMARY KEY (analysis, path)
) STRICT;

CREATE TABLE uploads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    analysis INTEGER NOT NULL REFERENCES analyses,
    name TEXT NOT NULL,
    author TEXT NOT NULL,
    at INTEGER NOT NULL,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    analysis INTEGER NOT NULL REFERENCES analyses,
    path TEXT NOT NULL,
    line INTEGER NOT NULL,
    author TEXT NOT NULL,
    at INTEGER NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX comments_by_file ON comments (analysis, path);
