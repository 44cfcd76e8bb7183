import type { Floor, Trail } from './answers.ts'
import type { Tone } from './lists.ts'

const MARGIN_PIXELS = 24
const SMALLEST_SPAN_METRES = 10
const MOST_NAMED_ROBOTS = 40
const REACH_PIXELS = 20

interface Bounds {
  left: number
  right: number
  bottom: number
  top: number
}

function widen(bounds: Bounds, x: number, y: number): void {
  bounds.left = Math.min(bounds.left, x)
  bounds.right = Math.max(bounds.right, x)
  bounds.bottom = Math.min(bounds.bottom, y)
  bounds.top = Math.max(bounds.top, y)
}

function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`)
}

/** Robots and their trails in one frame, over that frame's floor plan if a robot has sent one. */
export class FleetMap {
  readonly #canvas: HTMLCanvasElement
  readonly #context: CanvasRenderingContext2D
  #floor: { plan: Floor; image: HTMLImageElement } | undefined
  #trails: readonly Trail[] = []
  #tones = new Map<string, Tone>()
  #chosen: string | undefined
  #markers: { device_key: string; at: DOMPoint }[] = []

  constructor(canvas: HTMLCanvasElement, choose: (deviceKey: string) => void) {
    this.#canvas = canvas
    this.#context = canvas.getContext('2d') as CanvasRenderingContext2D
    new ResizeObserver(() => this.#draw()).observe(canvas)
    canvas.addEventListener('click', ({ offsetX, offsetY }) => {
      const distance = ({ at }: { at: DOMPoint }): number => Math.hypot(at.x - offsetX, at.y - offsetY)
      const [nearest] = this.#markers.toSorted((a, b) => distance(a) - distance(b))
      if (nearest && distance(nearest) < REACH_PIXELS) choose(nearest.device_key)
    })
  }

  showFloor(plan: Floor | undefined): void {
    this.#floor = plan && { plan, image: Object.assign(new Image(), { src: `data:image/png;base64,${plan.png}` }) }
    this.#floor?.image.addEventListener('load', () => this.#draw())
    this.#draw()
  }

  showTrails(trails: readonly Trail[]): void {
    this.#trails = trails
    this.#canvas.dataset.robots = `${trails.length}`
    this.#draw()
  }

  mark(tones: Map<string, Tone>, chosen: string | undefined): void {
    this.#tones = tones
    this.#chosen = chosen
    this.#draw()
  }

  /** From the floor plan's pixels to metres. */
  #floorPlacement(): { image: HTMLImageElement; toMetres: DOMMatrix } | undefined {
    if (!this.#floor?.image.naturalWidth) return undefined
    const { plan, image } = this.#floor
    const placed = new DOMMatrix()
      .translate(plan.x, plan.y)
      .rotate((plan.theta * 180) / Math.PI)
      .scale(plan.resolution)
    return { image, toMetres: plan.format_version === 2 ? placed.translate(0, image.naturalHeight).flipY() : placed }
  }

  /** From metres to the canvas, with everything in view. */
  #fit(width: number, height: number): DOMMatrix {
    const bounds = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity }
    for (const { xs, ys } of this.#trails) for (const [index, x] of xs.entries()) widen(bounds, x, ys[index] ?? 0)
    const floor = this.#floorPlacement()
    for (const corner of floor ? [0, 1, 2, 3] : []) {
      const pixel = {
        x: (corner & 1) * (floor?.image.naturalWidth ?? 0),
        y: (corner >> 1) * (floor?.image.naturalHeight ?? 0),
      }
      const { x, y } = floor?.toMetres.transformPoint(pixel) ?? pixel
      widen(bounds, x, y)
    }
    const { left, right, bottom, top } = bounds
    const scale = Math.min(
      (width - 2 * MARGIN_PIXELS) / Math.max(right - left, SMALLEST_SPAN_METRES),
      (height - 2 * MARGIN_PIXELS) / Math.max(top - bottom, SMALLEST_SPAN_METRES),
    )
    return new DOMMatrix()
      .translate(width / 2, height / 2)
      .scale(scale, -scale)
      .translate(-(left + right) / 2, -(bottom + top) / 2)
  }

  #draw(): void {
    const { clientWidth: width, clientHeight: height } = this.#canvas
    const context = this.#context
    this.#canvas.width = width * devicePixelRatio
    this.#canvas.height = height * devicePixelRatio
    context.scale(devicePixelRatio, devicePixelRatio)
    context.font = '11px system-ui, sans-serif'
    context.fillStyle = colour('faint')
    this.#markers = []
    if (this.#trails.length === 0) {
      context.fillText('No poses in the last minute.', 12, 24)
      return
    }
    const toCanvas = this.#fit(width, height)
    this.#drawFloor(toCanvas)
    const metres = 10 ** Math.floor(Math.log10(width / 5 / toCanvas.a))
    context.fillRect(12, height - 12, metres * toCanvas.a, 2)
    context.fillText(`${metres} m`, 12, height - 17)
    const colours = new Map(['good', 'busy', 'bad', 'faint', 'text', 'warn'].map((name) => [name, colour(name)]))
    for (const trail of this.#trails) this.#drawRobot(trail, toCanvas, colours)
  }

  #drawFloor(toCanvas: DOMMatrix): void {
    const floor = this.#floorPlacement()
    if (!floor) return
    const context = this.#context
    const { a, b, c, d, e, f } = toCanvas.multiply(floor.toMetres)
    context.save()
    context.transform(a, b, c, d, e, f)
    context.imageSmoothingEnabled = false
    context.filter = 'invert(1) opacity(0.2)'
    context.drawImage(floor.image, 0, 0)
    context.restore()
  }

  #drawRobot({ device_key, device_id, xs, ys, yaw }: Trail, toCanvas: DOMMatrix, colours: Map<string, string>): void {
    const context = this.#context
    const isChosen = device_key === this.#chosen
    const isRoomy = this.#trails.length <= MOST_NAMED_ROBOTS
    const { a, d, e, f } = toCanvas
    context.strokeStyle = context.fillStyle =
      colours.get(isChosen ? 'warn' : (this.#tones.get(device_key) ?? 'faint')) ?? ''
    context.lineWidth = isRoomy || isChosen ? 2 : 1
    context.globalAlpha = isChosen ? 0.9 : isRoomy ? 0.4 : 0.08
    context.beginPath()
    for (const [index, x] of xs.entries()) context.lineTo(a * x + e, d * (ys[index] ?? 0) + f)
    context.stroke()

    const at = toCanvas.transformPoint({ x: xs.at(-1), y: ys.at(-1) })
    const size = isRoomy || isChosen ? 9 : 4
    this.#markers.push({ device_key, at })
    context.globalAlpha = 1
    context.beginPath()
    if (yaw === null) context.arc(at.x, at.y, size / 2, 0, 2 * Math.PI)
    else
      for (const turn of [0, 2.5, -2.5])
        context.lineTo(at.x + size * Math.cos(yaw + turn), at.y - size * Math.sin(yaw + turn))
    context.fill()
    context.fillStyle = colours.get('text') ?? ''
    if (isRoomy || isChosen) context.fillText(device_id.slice(0, 24), at.x + 12, at.y - 8)
  }
}
