-- The tables of TrakFlow 0.1.3. Its `tf` adds no index to a table that it finds, so they are all here.

CREATE TABLE tasks (
    id             varchar(255) NOT NULL PRIMARY KEY,
    title          varchar(255) NOT NULL,
    description    Text,
    status         varchar(255) DEFAULT ('open'),
    priority       integer DEFAULT (2),
    type           varchar(255) DEFAULT ('task'),
    assignee       varchar(255),
    parent_id      varchar(255),
    created_at     timestamp,
    updated_at     timestamp,
    closed_at      timestamp,
    content_hash   varchar(255),
    plan           boolean DEFAULT (0),
    source_plan_id varchar(255),
    ephemeral      boolean DEFAULT (0),
    notes          Text
);
CREATE INDEX tasks_status_index ON tasks (status);
CREATE INDEX tasks_priority_index ON tasks (priority);
CREATE INDEX tasks_type_index ON tasks (type);
CREATE INDEX tasks_assignee_index ON tasks (assignee);
CREATE INDEX tasks_parent_id_index ON tasks (parent_id);
CREATE INDEX tasks_plan_index ON tasks (plan);
CREATE INDEX tasks_source_plan_id_index ON tasks (source_plan_id);
CREATE INDEX tasks_ephemeral_index ON tasks (ephemeral);

CREATE TABLE dependencies (
    id         varchar(255) NOT NULL PRIMARY KEY,
    source_id  varchar(255) NOT NULL,
    target_id  varchar(255) NOT NULL,
    type       varchar(255) DEFAULT ('blocks'),
    created_at timestamp
);
CREATE INDEX dependencies_source_id_index ON dependencies (source_id);
CREATE INDEX dependencies_target_id_index ON dependencies (target_id);
CREATE INDEX dependencies_type_index ON dependencies (type);

CREATE TABLE labels (
    id         varchar(255) NOT NULL PRIMARY KEY,
    task_id    varchar(255) NOT NULL,
    name       varchar(255) NOT NULL,
    created_at timestamp,
    UNIQUE (task_id, name)
);
CREATE INDEX labels_task_id_index ON labels (task_id);
CREATE INDEX labels_name_index ON labels (name);

-- Never written here: one row breaks every later `tf` command.
CREATE TABLE comments (
    id         varchar(255) NOT NULL PRIMARY KEY,
    task_id    varchar(255) NOT NULL,
    author     varchar(255),
    body       Text NOT NULL,
    created_at timestamp,
    updated_at timestamp
);
CREATE INDEX comments_task_id_index ON comments (task_id);

CREATE TABLE blocked_tasks (task_id varchar(255) NOT NULL PRIMARY KEY);
CREATE INDEX blocked_tasks_task_id_index ON blocked_tasks (task_id);
