-- Turns a file of format 1 into one of format 2.

ALTER TABLE chats ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE chats ADD COLUMN origin TEXT NOT NULL DEFAULT 'chat';
UPDATE chats SET origin = 'one-shot'
WHERE (SELECT count(*) FROM messages WHERE chat = number AND role = 'user') = 1;

DROP INDEX requests_by_chat;
ALTER TABLE requests RENAME TO old_requests;

CREATE TABLE requests (
    id      INTEGER PRIMARY KEY,
    chat    TEXT,
    time    REAL NOT NULL,
    day     TEXT NOT NULL,
    model   TEXT NOT NULL,
    input   INTEGER,
    output  INTEGER,
    dollars REAL,
    details TEXT NOT NULL
);
CREATE INDEX requests_by_chat ON requests (chat) WHERE chat IS NOT NULL;
CREATE INDEX requests_by_day ON requests (day, model, time, input, output, dollars);

-- Format 1 has no time for a request, so each gets that of its chat's last save.
INSERT INTO requests
SELECT
    old_requests.id,
    chats.id,
    updated,
    date(updated, 'unixepoch', 'localtime'),
    json_extract(details, '$.model.name'),
    json_extract(details, '$.usage.input'),
    json_extract(details, '$.usage.output'),
    NULL,
    json_set(details, '$.time', updated)
FROM old_requests JOIN chats ON chat = number;

DROP TABLE old_requests;
