// What the boards share.

export const COLOURS = ["#0072b2", "#d55e00"];

export function style(pen, colour, width = 0.05, dashes = []) {
  [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [colour, colour, width];
  pen.setLineDash(dashes);
  pen.beginPath();
  return pen;
}

export function write(pen, text, x, y, size, colour) {
  pen.save();
  pen.translate(x, y);
  pen.scale(size / 100, size / 100);
  Object.assign(pen, { font: "bold 100px sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: colour });
  pen.fillText(text, 0, 6);
  pen.restore();
}
