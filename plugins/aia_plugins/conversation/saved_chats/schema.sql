-- Format 1. docs/conversations.md describes it.

CREATE TABLE chats (
    number    INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    directory TEXT NOT NULL,
    updated   REAL NOT NULL,     -- seconds since 1970
    revision  INTEGER NOT NULL,  -- counts the saves, so that a writer can tell that it is not alone
    title     TEXT NOT NULL,
    state     TEXT NOT NULL      -- JSON: head, checkpoints, recruits, settings
);
CREATE INDEX chats_by_directory ON chats (directory, updated);

-- A tree. A conversation is the path from a message up to its root, so a checkpoint is one id.
CREATE TABLE messages (
    id      INTEGER PRIMARY KEY,
    chat    INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    parent  INTEGER,
    role    TEXT NOT NULL,
    details TEXT NOT NULL,       -- JSON: robot, seat, model, tool_calls, call_id, error, echo
    text    TEXT NOT NULL
);
CREATE INDEX messages_by_chat ON messages (chat);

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
    chat    INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    details TEXT NOT NULL        -- JSON: robot, model, usage, seconds, error
);
CREATE INDEX requests_by_chat ON requests (chat);

CREATE VIRTUAL TABLE search USING fts5 (text, content = '', tokenize = 'unicode61 remove_diacritics 2');

CREATE TRIGGER message_added AFTER INSERT ON messages WHEN new.role != 'tool' BEGIN
    INSERT INTO search (rowid, text) VALUES (new.id, new.text);
END;

CREATE TRIGGER message_removed AFTER DELETE ON messages WHEN old.role != 'tool' BEGIN
    INSERT INTO search (search, rowid, text) VALUES ('delete', old.id, old.text);
END;
