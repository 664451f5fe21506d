/** Work for the end of the process. There is one listener for all of it, and none while there is no work. */
const tasks = new Set<() => void>();

function runTasks(): void {
  for (const task of tasks) {
    try {
      task();
    } catch {
      // It must not change how the process ends.
    }
  }
}

/** Returns the way to call it off. */
export function atExit(task: () => void): () => void {
  if (tasks.size === 0) process.on('exit', runTasks);
  tasks.add(task);
  return () => {
    if (tasks.delete(task) && tasks.size === 0) process.off('exit', runTasks);
  };
}
