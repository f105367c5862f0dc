-- Format 3. docs/conversations.md describes it.

CREATE TABLE chats (
    number    INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    directory TEXT NOT NULL,
    updated   REAL NOT NULL,     -- seconds since 1970
    revision  INTEGER NOT NULL,  -- counts the saves, so that a writer can tell that it is not alone
    title     TEXT NOT NULL,     -- empty until it has a message
    state     TEXT NOT NULL,     -- JSON: head, checkpoints, recruits, settings
    name      TEXT NOT NULL DEFAULT '',
    origin    TEXT NOT NULL DEFAULT 'chat'  -- or 'one-shot' or 'script'
);
CREATE INDEX chats_by_directory ON chats (directory, updated);

-- A tree. A conversation is the path from a message up to its root, so a checkpoint is one id.
CREATE TABLE messages (
    id      INTEGER PRIMARY KEY,
    chat    INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    parent  INTEGER,
    role    TEXT NOT NULL,
    details TEXT NOT NULL,       -- JSON: the other fields of aia.Message that are set; `replaces` is a row's id
    text    TEXT NOT NULL,
    step    TEXT                 -- set on the steps of a turn that has not ended, which are outside the tree
);
CREATE INDEX messages_by_chat ON messages (chat);
CREATE INDEX steps_by_chat ON messages (chat) WHERE step IS NOT NULL;

CREATE TABLE attachments (
    id         INTEGER PRIMARY KEY,
    message    INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    data       BLOB NOT NULL
);
CREATE INDEX attachments_by_message ON attachments (message);

CREATE TABLE requests (
    id      INTEGER PRIMARY KEY,
    chat    TEXT,                -- a chat's id; NULL, or an id that no chat has, if it belongs to none
    time    REAL NOT NULL,
    day     TEXT NOT NULL,       -- YYYY-MM-DD, where the request was made
    model   TEXT NOT NULL,
    input   INTEGER,             -- tokens, or NULL if the server reported none
    output  INTEGER,
    dollars REAL,                -- at the price of its day, or NULL if that is unknown
    details TEXT NOT NULL,       -- JSON: robot, model, usage, seconds, error, time, cost, turn
    cached  INTEGER              -- the part of the input that was read from a cache
);
CREATE INDEX requests_by_chat ON requests (chat) WHERE chat IS NOT NULL;
-- It holds all that --usage adds up, in the order that it does so.
CREATE INDEX requests_by_day ON requests (day, model, time, input, output, dollars, cached);

CREATE VIRTUAL TABLE search USING fts5 (text, content = '', tokenize = 'unicode61 remove_diacritics 2');

CREATE TRIGGER message_added AFTER INSERT ON messages WHEN new.role != 'tool' AND new.step IS NULL BEGIN
    INSERT INTO search (rowid, text) VALUES (new.id, new.text);
END;

CREATE TRIGGER message_removed AFTER DELETE ON messages WHEN old.role != 'tool' AND old.step IS NULL BEGIN
    INSERT INTO search (search, rowid, text) VALUES ('delete', old.id, old.text);
END;
