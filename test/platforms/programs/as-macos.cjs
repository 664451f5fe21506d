// Makes the server take the branches that it takes on macOS. The system is still Linux.
Object.defineProperty(process, 'platform', { value: 'darwin' });
