// What svg.c gives to flame.js.
declare const TOP: number, ROW: number, MARGIN: number, PADDING: number;
declare const CHARACTER: number, NARROWEST_BOX: number;

interface FlameData {
  whole: number;
  scale: number;
  labels: [name: string, origin: string, place: string][];
  marks: string[];
  /** Five numbers a node, depth first: depth, label, marks, weight, samples. */
  nodes: number[];
}

interface FlameNode {
  depth: number;
  label: number;
  marks: string;
  weight: number;
  samples: number;
  parent?: FlameNode;
  children: FlameNode[];
}
