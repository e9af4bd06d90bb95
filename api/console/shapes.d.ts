// The REST API's bodies, as /openapi.json describes them, and what the console makes of them.

type Config = Record<string, string>;
type State = "UNASSIGNED" | "RUNNING" | "PAUSED" | "FAILED" | "RESTARTING" | "STOPPED";
type Direction = "source" | "sink";

interface Session {
  user: string | null;
  role: "reader" | "writer";
  hidden_keys: { containing: string[]; ending: string[] };
}

interface ConnectorInfo {
  config: Config;
  type: Direction;
}

interface ConnectorStatus {
  connector: { state: State };
  tasks: { id: number; restart_count?: number; last_error?: string }[];
}

interface Trouble {
  kind: "failed" | "waiting" | "warning";
  error: string;
  cure: string | null;
}

interface TaskActivity {
  connector: string;
  task: number;
  state: State;
  worker_id: string;
  messages: number | null;
  bytes: number | null;
  dead_letters: number | null;
  queue_depth: number | null;
  consumer_lag: number | null;
  last_success_ms: number | null;
  troubles: Trouble[];
}

interface Activity {
  workers: { worker_id: string; time_ms: number | null; error: string | null }[];
  tasks: TaskActivity[];
}

interface Member {
  id: string;
  worker_id: string;
  address: string;
  role: "leader" | "voter" | "learner";
  state: "active" | "draining" | "absent";
  tasks: { connector: string; task: number }[];
}

interface Cluster {
  member: string;
  quorum: boolean;
  leader: string | null;
  waiting?: string;
  members: Member[];
}

interface PluginInfo {
  class: string;
  type: Direction | "transformation" | "predicate" | "converter" | "header_converter";
}

interface KeyDefinition {
  name: string;
  type: "BOOLEAN" | "CLASS" | "INT" | "LIST" | "LONG" | "PASSWORD" | "STRING";
  required: boolean;
  default_value: string | null;
  importance: "LOW" | "MEDIUM" | "HIGH";
  documentation: string;
  group: string | null;
}

interface Validation {
  configs: { value: { name: string; errors: string[]; recommended_values: string[] } }[];
}

interface Trial {
  outcome: "delivered" | "filtered" | "refused";
  value: string | { base64: string } | null;
  error?: string;
  stages: { name: string; note?: string; parts: { name: string; type?: string; text: string }[] }[];
  warnings: string[];
}

type Health = "running" | "waiting" | "failed" | "starting" | "paused" | "stopped";

interface Task extends TaskActivity {
  health: Health;
  /** Messages and bytes a second. */
  rate: number | null;
  byteRate: number | null;
  /** Milliseconds since its last success, by its worker's clock. */
  idle: number | null;
}

interface Connector {
  name: string;
  direction: Direction;
  config: Config;
  status: ConnectorStatus;
  health: Health;
  tasks: Task[];
  rate: number | null;
  /** Its recent rates, oldest first. */
  history: number[];
  depth: number | null;
  lag: number | null;
}

interface Snapshot {
  connectors: Connector[];
  cluster: Cluster;
  workers: Activity["workers"];
  history: Record<Direction, number[]>;
}

interface View {
  title: string;
  element: HTMLElement;
  show?(snapshot: Snapshot): void;
  hasUnsavedChanges?(): boolean;
}

/** A key as the form offers it. `choices` are all that it may be, and `suggestions` some. */
interface FormKey extends KeyDefinition {
  choices?: string[];
  suggestions?: string[];
  isUndefined?: boolean;
}
