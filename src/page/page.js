// Sorts, filters and opens the page's tables, and draws its charts from the data beside each canvas.
'use strict';

/** @type {any} */
const ChartLibrary = /** @type {any} */ (window).Chart;

const kRowPixels = 22;
const kAxisPixels = 48;

/** @param {string} name @returns {string} */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} ns @param {number} [digits] @returns {string} */
function duration(ns, digits = 3) {
  const units = ['ns', 'µs', 'ms', 's'];
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log10(Math.abs(ns)) / 3)));
  return `${Number((ns / 1000 ** power).toPrecision(digits))} ${units[power]}`;
}

/** @param {number} value @returns {string} */
function percent(value) {
  return `${value > 0 ? '+' : ''}${Number(value.toPrecision(3))}%`;
}

/** @param {ParentNode} parent @param {string} selector @returns {HTMLElement} */
function one(parent, selector) {
  return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/** @param {ParentNode} parent @param {string} selector @returns {HTMLElement[]} */
function all(parent, selector) {
  return Array.from(parent.querySelectorAll(selector), element => /** @type {HTMLElement} */ (element));
}

/** @param {(value: number) => string} format @param {object} [more] @returns {object} */
function axis(format, more = {}) {
  return {type: 'linear', ticks: {callback: format, maxRotation: 0, maxTicksLimit: 8, includeBounds: false}, ...more};
}

/**
 * Rows by name, whose labels leave a narrow screen some room for the bars.
 * @param {string[]} names
 * @returns {object}
 */
function namedRows(names) {
  const widest = Math.max(10, Math.floor(window.innerWidth / 24));
  const shorten = (/** @type {number} */ row) =>
    names[row].length > widest ? `${names[row].slice(0, widest - 1)}…` : names[row];
  return {type: 'category', labels: names.map((_, row) => `${row}`), offset: true, ticks: {autoSkip: false, callback: shorten}};
}

/** @param {[number, number | null, number | null][]} points The frame, its GPU time and its wall time. @returns {object} */
function framesChart(points) {
  const series = (/** @type {string} */ label, /** @type {1 | 2} */ field, /** @type {object} */ style) => ({
    label, data: points.map(point => ({x: point[0], y: point[field]})), borderWidth: 1.5,
    pointRadius: points.length > 60 ? 0 : 2, ...style,
  });
  const times = points.flatMap(point => [point[1] || point[2] || 0, point[2] || point[1] || 0]).sort((a, b) => a - b);
  const hasOutliers = times[times.length - 1] > 8 * times[times.length >> 1];
  return {
    type: 'line',
    data: {datasets: [series('GPU time', 1, {borderColor: colour('first')}),
      series('Wall time', 2, {borderColor: colour('second'), borderDash: [5, 3]})]},
    options: {
      interaction: {mode: 'index', intersect: false},
      scales: {
        x: axis(frame => Number.isInteger(frame) ? `${frame}` : '',
          {min: points[0][0], max: points[points.length - 1][0], title: {display: true, text: 'Frame'}}),
        y: axis(ns => duration(ns), hasOutliers ? {type: 'logarithmic'} : {min: 0}),
      },
      plugins: {tooltip: {callbacks: {
        title: (/** @type {any[]} */ items) => `Frame ${items[0].raw.x}`,
        label: (/** @type {any} */ item) => `${item.dataset.label}: ${duration(item.raw.y)}`,
      }}},
    },
  };
}

/** @param {{rows: string[], items: number[][]}} data Each item is a row, a start, a length and an id. @returns {object} */
function timelineChart({rows, items}) {
  const first = items.reduce((least, item) => Math.min(least, item[1]), Infinity);
  const bars = items.map(([row, start, length, id]) => ({y: `${row}`, x: [start - first, start - first + length], id, length}));
  return {
    type: 'bar',
    height: rows.length * kRowPixels + kAxisPixels,
    data: {datasets: [{data: bars, backgroundColor: colour('first'), minBarLength: 1, grouped: false, barPercentage: 0.9}]},
    options: {
      indexAxis: 'y',
      scales: {x: axis(ns => duration(ns, 5), {min: 0, max: Math.max(1, ...bars.map(bar => bar.x[1]))}), y: namedRows(rows)},
      plugins: {legend: {display: false}, tooltip: {callbacks: {
        title: (/** @type {any[]} */ found) => rows[Number(found[0].raw.y)],
        label: (/** @type {any} */ item) => `Work ${item.raw.id}: ${duration(item.raw.length)}`,
      }}},
    },
  };
}

/**
 * @param {{rows: {name: string, change: number, interval: number[] | null, verdict: string}[], threshold: number | null}} data
 * @returns {object}
 */
function intervalsChart({rows, threshold}) {
  /** @type {Record<string, [string, string]>} */
  const marks = {slower: ['bad', 'triangle'], faster: ['good', 'rectRot']};
  const tints = rows.map(row => colour((marks[row.verdict] || ['dim'])[0]));
  const lines = {
    id: 'lines',
    afterDraw(/** @type {any} */ {ctx, chartArea, scales}) {
      for (const value of threshold === null ? [0] : [0, threshold]) {
        const x = scales.x.getPixelForValue(value);
        ctx.save();
        ctx.strokeStyle = colour('ink');
        ctx.setLineDash(value === 0 ? [] : [4, 4]);
        ctx.beginPath();
        ctx.moveTo(x, chartArea.top);
        ctx.lineTo(x, chartArea.bottom);
        ctx.stroke();
        ctx.restore();
      }
    },
  };
  return {
    type: 'bar',
    height: rows.length * (kRowPixels + 4) + kAxisPixels,
    plugins: [lines],
    data: {datasets: [
      {type: 'line', showLine: false, data: rows.map((row, at) => ({y: `${at}`, x: row.change})), pointRadius: 5,
        pointStyle: rows.map(row => (marks[row.verdict] || ['', 'circle'])[1]), backgroundColor: tints, borderColor: tints},
      {data: rows.map((row, at) => ({y: `${at}`, x: row.interval})), backgroundColor: tints, barThickness: 3},
    ]},
    options: {
      indexAxis: 'y',
      scales: {x: axis(percent, {suggestedMin: -1, suggestedMax: 1.2 * (threshold || 1)}), y: namedRows(rows.map(row => row.name))},
      plugins: {legend: {display: false}, tooltip: {callbacks: {
        title: (/** @type {any[]} */ found) => rows[found[0].dataIndex].name,
        label: (/** @type {any} */ item) => `${percent(rows[item.dataIndex].change)}, ${rows[item.dataIndex].verdict}`,
      }}},
    },
  };
}

/** @typedef {{from_ns: number, bin_ns: number, counts: number[], above: number} | null} Histogram */

/** @param {{base: Histogram, head: Histogram}} data @returns {object} */
function distributionsChart({base, head}) {
  const series = (/** @type {string} */ name, /** @type {Histogram} */ bins, /** @type {object} */ style) => {
    if (bins === null) return [];
    const edge = (/** @type {number} */ bin) => bins.from_ns + bin * bins.bin_ns;
    const steps = bins.counts.flatMap((y, bin) => [{x: edge(bin), y}, {x: edge(bin + 1), y}]);
    return [{
      label: bins.above > 0 ? `${name}, and ${bins.above} slower` : name, pointRadius: 0, borderWidth: 2, ...style,
      data: [{x: edge(0), y: 0}, ...steps, {x: edge(bins.counts.length), y: 0}],
    }];
  };
  return {
    type: 'line',
    data: {datasets: [...series('Base', base, {borderColor: colour('first'), borderDash: [5, 3]}),
      ...series('Head', head, {borderColor: colour('second')})]},
    options: {
      scales: {x: axis(ns => duration(ns, 4)), y: {min: 0, ticks: {precision: 0}, title: {display: true, text: 'Frames'}}},
      plugins: {tooltip: {enabled: false}},
    },
  };
}

/** @type {Record<string, (data: any) => any>} */
const kCharts = {frames: framesChart, timeline: timelineChart, intervals: intervalsChart, distributions: distributionsChart};

/**
 * Draws a figure, or draws it anew, unless it is hidden.
 * @param {HTMLElement} figure
 */
function draw(figure) {
  if (figure.offsetParent === null) return;
  const canvas = one(figure, 'canvas');
  const old = ChartLibrary.getChart(canvas);
  if (old) old.destroy();
  Object.assign(ChartLibrary.defaults, {color: colour('dim'), borderColor: colour('line'), backgroundColor: 'transparent',
    animation: false, maintainAspectRatio: false});
  const chart = kCharts[figure.dataset.chart || ''](JSON.parse(one(figure, 'script').textContent || ''));
  if (chart.height) one(figure, '.plot').style.height = `${chart.height}px`;
  figure.dataset.end = `${chart.options.scales.x.max}`;
  new ChartLibrary(canvas, chart);
}

/** @param {HTMLElement} figure A timeline. */
function addZoom(figure) {
  const canvas = one(figure, 'canvas');
  /** Scales the visible range around `centre`, and moves it by `shift`. Both are shares of its width. */
  const change = (/** @type {number} */ factor, shift = 0, centre = 0.5) => {
    const chart = ChartLibrary.getChart(canvas);
    const x = chart.options.scales.x;
    const end = Number(figure.dataset.end);
    const width = Math.min(end, Math.max(10, (x.max - x.min) * factor));
    const min = Math.max(0, Math.min(end - width, x.min + (x.max - x.min) * (centre + shift) - width * centre));
    Object.assign(x, {min, max: min + width});
    chart.update();
  };
  /** @type {[string, string, string[], () => void][]} */
  const controls = [
    ['+', 'Zoom in', ['+', '='], () => change(0.5)], ['−', 'Zoom out', ['-'], () => change(2)],
    ['←', 'Earlier', ['ArrowLeft'], () => change(1, -0.25)], ['→', 'Later', ['ArrowRight'], () => change(1, 0.25)],
    ['All', 'Show the whole frame', ['0'], () => change(Infinity)]];
  const bar = figure.insertBefore(document.createElement('div'), figure.firstChild);
  for (const [text, label, keys, action] of controls) {
    const button = bar.appendChild(Object.assign(document.createElement('button'), {textContent: text, title: label}));
    button.setAttribute('aria-label', label);
    button.addEventListener('click', action);
    figure.addEventListener('keydown', event => {
      if (!keys.includes(event.key) || event.ctrlKey || event.altKey || event.metaKey) return;
      event.preventDefault();
      action();
    });
  }
  canvas.tabIndex = 0;
  canvas.style.touchAction = 'pan-y';
  const area = () => ChartLibrary.getChart(canvas).chartArea;
  canvas.addEventListener('wheel', event => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    change(event.deltaY > 0 ? 1.25 : 0.8, 0, (event.offsetX - area().left) / area().width);
  }, {passive: false});
  canvas.addEventListener('pointermove', event => {
    if (event.buttons === 1) change(1, -event.movementX / area().width);
  });
}

/** @param {HTMLElement} table @param {HTMLElement} heading @param {number} column */
function sortBy(table, heading, column) {
  const rows = all(table, ':scope > tbody:not(.total)');
  const cell = (/** @type {HTMLElement} */ row) => all(row, ':scope > tr:first-child > *')[column];
  const isNumber = rows.some(row => 'value' in cell(row).dataset);
  const before = heading.getAttribute('aria-sort');
  const ascending = before === null ? !isNumber : before === 'descending';
  for (const other of all(table, ':scope > thead th')) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', ascending ? 'ascending' : 'descending');
  rows.sort((first, second) => {
    const [a, b] = [cell(first), cell(second)];
    if (!isNumber) return (ascending ? 1 : -1) * (a.textContent || '').localeCompare(b.textContent || '', 'en', {numeric: true});
    // A row without a value is not one of zero, and stays last.
    const unknown = Number(!('value' in a.dataset)) - Number(!('value' in b.dataset));
    return unknown || (ascending ? 1 : -1) * (Number(a.dataset.value) - Number(b.dataset.value)) || 0;
  });
  one(table, 'thead').after(...rows);
}

/** @param {HTMLElement} holder */
function addTableControls(holder) {
  const table = one(holder, 'table');
  all(table, ':scope > thead th').forEach((heading, column) => {
    one(heading, 'button').addEventListener('click', () => sortBy(table, heading, column));
  });
  for (const button of all(table, '[aria-expanded]')) {
    button.addEventListener('click', () => {
      const details = one(/** @type {HTMLElement} */ (button.closest('tbody')), '.details');
      details.hidden = !details.hidden;
      button.setAttribute('aria-expanded', `${!details.hidden}`);
      all(details, 'figure').forEach(draw);
    });
  }
  const filter = /** @type {HTMLInputElement} */ (one(holder, 'input'));
  filter.addEventListener('input', () => {
    const rows = all(table, ':scope > tbody:not(.total)');
    for (const row of rows) row.hidden = !(one(row, 'th').textContent || '').toLowerCase().includes(filter.value.toLowerCase());
    one(holder, '[role=status]').textContent = filter.value ? `${rows.filter(row => !row.hidden).length} of ${rows.length}` : '';
  });
}

const drawAll = () => all(document, 'figure').forEach(draw);
all(document, '.open-table').forEach(addTableControls);
all(document, '[data-chart=timeline]').forEach(addZoom);
drawAll();
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', drawAll);
