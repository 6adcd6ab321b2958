-- Deleting parts of the store. UNLINK frees the memory in the background.

local function resetRunMarks() call('UNLINK', K.s_once, K.s_seen, K.z_seen, K.z_task_marks, K.z_task_seen, K.l_trail) end

local function resetQueue()
  resetRunMarks()
  call('UNLINK', K.h_tallies, K.z_requests, K.h_requests, K.h_leases, K.z_delayed, K.h_staged, K.l_backlog,
    K.h_lanes, K.z_open, K.z_paced, K.z_waiting, K.z_load,
    K.h_tasks, K.h_updates, K.z_task_failures, K.z_outbox, K.h_outbox)
  call('HDEL', K.h_meta, 'run', 'open', 'spec', 'stop', 'revision', 'data',
    'seed_step', 'seed_added', 'seed_position', 'turn', 'outbox_bytes', 'limits')
end

local function resetFailed()
  call('UNLINK', K.z_failed_requests, K.h_failures, K.h_failure_groups, K.z_task_failures)
end

