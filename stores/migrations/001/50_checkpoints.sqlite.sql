CREATE TABLE checkpoints (
    thread_id TEXT NOT NULL, ns TEXT NOT NULL, id TEXT NOT NULL, parent_id TEXT, body BLOB NOT NULL,
    PRIMARY KEY (thread_id, ns, id)
);

CREATE TABLE checkpoint_writes (
    thread_id TEXT NOT NULL, ns TEXT NOT NULL, checkpoint_id TEXT NOT NULL, task_id TEXT NOT NULL,
    slot INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (thread_id, ns, checkpoint_id, task_id, slot)
);
