-- Turns a file of format 2 into one of format 3.

ALTER TABLE messages ADD COLUMN step TEXT;
CREATE INDEX steps_by_chat ON messages (chat) WHERE step IS NOT NULL;

DROP TRIGGER message_added;
CREATE TRIGGER message_added AFTER INSERT ON messages WHEN new.role != 'tool' AND new.step IS NULL BEGIN
    INSERT INTO search (rowid, text) VALUES (new.id, new.text);
END;

DROP TRIGGER message_removed;
CREATE TRIGGER message_removed AFTER DELETE ON messages WHEN old.role != 'tool' AND old.step IS NULL BEGIN
    INSERT INTO search (search, rowid, text) VALUES ('delete', old.id, old.text);
END;

ALTER TABLE requests ADD COLUMN cached INTEGER;
UPDATE requests SET cached = json_extract(details, '$.usage.cache_read') WHERE json_valid(details);
DROP INDEX requests_by_day;
CREATE INDEX requests_by_day ON requests (day, model, time, input, output, dollars, cached);
