/** The forms of a line of the log: Redis's, and the two that Valkey adds. */

export const LOG_LEVELS = ['debug', 'verbose', 'notice', 'warning', 'nothing'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export const LOG_FORMATS = ['legacy', 'logfmt', 'json'] as const;
export const TIMESTAMP_FORMATS = ['legacy', 'iso8601', 'milliseconds'] as const;

const ROLE_NAMES = { M: 'primary', S: 'replica', X: 'sentinel' };
export type LogRole = keyof typeof ROLE_NAMES;

export interface LineStyle {
  role: LogRole;
  format: (typeof LOG_FORMATS)[number];
  timestampFormat: (typeof TIMESTAMP_FORMATS)[number];
}

const LEVEL_MARKS = '.-*#';
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

function pad(value: number | string, width = 2): string {
  return String(value).padStart(width, '0');
}

/** Makes a message one line, whatever a client put into it. */
export function escapeControls(message: string): string {
  return message.replace(/\p{Cc}/gu, (control) => `\\x${pad(control.charCodeAt(0).toString(16))}`);
}

function formatTime(now: Date, format: LineStyle['timestampFormat']): string {
  if (format === 'milliseconds') return String(now.getTime());
  const time = `${pad(now.getHours())}:${pad(now.getMinutes())}:${pad(now.getSeconds())}.${pad(now.getMilliseconds(), 3)}`;
  if (format === 'legacy') return `${pad(now.getDate())} ${MONTHS[now.getMonth()]} ${now.getFullYear()} ${time}`;
  const zoneMinutes = Math.abs(now.getTimezoneOffset());
  const zone = `${now.getTimezoneOffset() > 0 ? '-' : '+'}${pad(Math.floor(zoneMinutes / 60))}:${pad(zoneMinutes % 60)}`;
  return `${now.getFullYear()}-${pad(now.getMonth() + 1)}-${pad(now.getDate())}T${time}${zone}`;
}

export function formatLine({ role, format, timestampFormat }: LineStyle, level: LogLevel, message: string): string {
  const [pid, timestamp] = [process.pid, formatTime(new Date(), timestampFormat)];
  if (format === 'legacy') return `${pid}:${role} ${timestamp} ${LEVEL_MARKS[LOG_LEVELS.indexOf(level)]} ${message}\n`;
  if (format === 'json') return `${JSON.stringify({ pid, role: ROLE_NAMES[role], timestamp, level, message })}\n`;
  return `pid=${pid} role=${ROLE_NAMES[role]} timestamp="${timestamp}" level=${level} message=${JSON.stringify(message)}\n`;
}
