"""The ratios of rates, each beside its target."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from benchmarks.report import Ratio


def plot(ratios: Sequence[Ratio], file: str) -> None:
    rates = [ratio for ratio in reversed(ratios) if ratio.unit == "/s"]
    figure = Figure(figsize=(10.5, 0.5 * len(rates) + 1), layout="constrained")
    axes, places = figure.subplots(), range(len(rates))
    colours = ["#2563a8" if ratio.is_met else "#c2571a" for ratio in rates]
    axes.barh(places, [ratio.ratio - 1 for ratio in rates], 0.55, left=1, color=colours)
    axes.scatter([ratio.target for ratio in rates], places, marker="|", s=420, color="black", zorder=3)
    for place, ratio in zip(places, rates, strict=True):
        axes.annotate(f"{ratio.ratio:.2f}×", (max(ratio.ratio, ratio.target or 1, 1) * 1.08, place), va="center")
    axes.set(xscale="log", xlim=(0.125, 48), xlabel="Our rate over the other's. A tick is the target; orange misses it")
    axes.set_xticks([0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32], ["⅛×", "¼×", "½×", "1×", "2×", "4×", "8×", "16×", "32×"])
    axes.set_yticks(places, [f"{ratio.work}\nagainst {ratio.against}" for ratio in rates], fontsize=9)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=110)
